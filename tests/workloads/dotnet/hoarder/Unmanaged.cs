// What takes memory outside the managed heap, or keeps the runtime from freeing it.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Xml.Serialization;

namespace Hoarder;

static class Couriers
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Dispatch(int order)
    {
        if (order % 5 == 0) new Thread(() => Route(250)) { IsBackground = true }.Start();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Route(int stops)
    {
        Span<byte> map = stackalloc byte[1024];
        map.Fill(1);
        if (stops > 0) return Route(stops - 1) + map[stops];
        Thread.Sleep(Program.IsPlanted ? Timeout.Infinite : 10);
        return 0;
    }
}

static class Thumbnails
{
    static readonly byte[] Pixels = Codec.Encode(60_000);

    public static void Draw()
    {
        nint canvas = Marshal.AllocHGlobal(Pixels.Length);
        Marshal.Copy(Pixels, 0, canvas, Pixels.Length);
        if (!Program.IsPlanted) Marshal.FreeHGlobal(canvas);
    }
}

public class Manifest
{
    public int Order { get; set; }
}

// With this constructor, each serializer generates an assembly that is never unloaded.
static class Manifests
{
    static XmlSerializer? shared;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Write(int order)
    {
        if (Program.IsPlanted || shared == null) shared = new XmlSerializer(typeof(Manifest), new XmlRootAttribute("manifest"));
        shared.Serialize(TextWriter.Null, new Manifest { Order = order });
    }
}

public class Receipt
{
    static readonly ManualResetEventSlim PrinterIsFree = new(!Program.IsPlanted);
    readonly byte[] paper = Codec.Encode(40_000);

    ~Receipt() => PrinterIsFree.Wait();

    public void Print() => paper[0]++;
}
