// What keeps managed objects alive.
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Threading.Channels;

namespace Hoarder;

public record Quote(int Order, byte[] Body);

static class Quotes
{
    static readonly ConcurrentDictionary<int, Quote> ByOrder = new();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Remember(int order) =>
        ByOrder.GetOrAdd(Program.IsPlanted ? order : order % 200, key => new Quote(key, Codec.Encode(40_000)));
}

public class PriceFeed
{
    public event EventHandler? Changed;

    public void Publish() => Changed?.Invoke(this, EventArgs.Empty);
}

public class Basket
{
    readonly byte[] lines = Codec.Encode(40_000);
    readonly PriceFeed prices;

    public Basket(PriceFeed feed) => (prices = feed).Changed += Reprice;

    public void Close()
    {
        if (!Program.IsPlanted) prices.Changed -= Reprice;
    }

    void Reprice(object? sender, EventArgs change) => lines[0]++;
}

public record AuditEntry(int Order, byte[] Body);

public class AuditQueue
{
    readonly Channel<AuditEntry> entries = Channel.CreateUnbounded<AuditEntry>();

    public void Add(AuditEntry entry) => entries.Writer.TryWrite(entry);

    public IAsyncEnumerable<AuditEntry> ReadAllAsync() => entries.Reader.ReadAllAsync();
}

public class AuditShipper(AuditQueue queue) : BackgroundService
{
    protected override async Task ExecuteAsync(CancellationToken stop)
    {
        await foreach (var _ in queue.ReadAllAsync())
            await Task.Delay(Program.IsPlanted ? 200 : 0, stop);
    }
}

// It needs 100 MB, so the fault is a heap limit that is barely more.
public class Catalog
{
    readonly byte[][] products = [.. Enumerable.Range(0, Program.Case == "limit" ? 100_000 : 0).Select(_ => Codec.Encode(976))];
    int next;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Browse()
    {
        for (int product = 0; product < 100; product++) products[next++ % products.Length] = Codec.Encode(976);
    }
}

// Half of the objects form one chain, which is as deep as a heap graph gets.
static class Crowd
{
    sealed record Visit(Visit? Previous, object Mark);

    static Visit? last;

    public static void Gather(int objects)
    {
        for (int visit = 0; visit < objects / 2; visit++) last = new Visit(last, new object());
    }
}
