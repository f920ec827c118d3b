using System.Linq.Expressions;
using System.Net.Sockets;
using System.Runtime.CompilerServices;
using System.Text;

namespace Web;

// Time that looks like any other computation or I/O, and needs a fix of its own.
static class Costs
{
    public static Cases.Handler Serve(Action cost) => async id =>
    {
        await Decoy.LoadProfileAsync();
        if (Fault.Strikes(id, oneIn: 50)) cost();
    };

    static long Deadline() => Environment.TickCount64 + Fault.Milliseconds;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    public static void BuildFilters()
    {
        var price = Expression.Parameter(typeof(long));
        for (long until = Deadline(); Environment.TickCount64 < until;)
            Expression.Lambda<Func<long, bool>>(Expression.LessThan(price, Expression.Constant(until)), price).Compile()(0);
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    public static void ParseCoupons()
    {
        for (long until = Deadline(); Environment.TickCount64 < until;)
        {
            try { int.Parse("hunter2"); } catch (FormatException) { }
        }
    }

    static readonly Lazy<FileStream> Ledger = new(() => File.Create(Path.GetTempFileName(), 1, FileOptions.DeleteOnClose));

    // It syncs until its time is up, because no real disk is slow on demand.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    public static void CommitEntries()
    {
        for (long until = Deadline(); Environment.TickCount64 < until;)
        {
            Ledger.Value.WriteByte(1);
            Ledger.Value.Flush(flushToDisk: true);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    public static void DumpPayload() => new RemoteLogger().Write("payload");

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    public static void NoteVisit() => new RemoteLogger().Write(null);

    public static async Task ServeWebhookAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        if (Fault.Strikes(id, oneIn: 50)) DumpPayload();
        else NoteVisit();
    }
}

// It blocks until its collector has taken the line, which for a long one takes a while.
sealed class RemoteLogger
{
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    public void Write(string? longLine)
    {
        using var socket = new Socket(SocketType.Stream, ProtocolType.Tcp);
        socket.Connect(System.Net.IPAddress.Loopback, new Uri(Service.Backend).Port);
        socket.Send(Encoding.ASCII.GetBytes($"GET /?ms={(longLine == null ? 0 : Fault.Milliseconds)} HTTP/1.0\r\n\r\n"));
        socket.Receive(new byte[256]);
    }
}
