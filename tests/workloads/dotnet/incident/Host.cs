using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Incident;

// Healthy routes, for a test to run on a slow machine:
//
//   /invoice             computes for about 1 ms, in RenderLineItems
//   /invoice?reprice=40  computes that many milliseconds more, in RepriceCatalog
//   /ping                waits for a short timer
//   /reindex             starts a background job, which computes for 60 ms of every 300
static class Host
{
    static ulong mixed;

    // Work is counted in rounds and not by the clock, so that it takes longer when the process is stopped.
    static readonly Lazy<long> RoundsPerMillisecond = new(() =>
    {
        const long rounds = 100_000;
        var best = TimeSpan.MaxValue;
        for (int trial = 0; trial < 30; trial++)
        {
            var clock = Stopwatch.StartNew();
            Mix(rounds);
            if (clock.Elapsed < best) best = clock.Elapsed;
        }
        return (long)(rounds / best.TotalMilliseconds);
    });

    public static void AddRoutes(WebApplication app)
    {
        app.MapGet("/invoice", ServeInvoiceAsync);
        app.MapGet("/ping", ServePingAsync);
        app.MapGet("/reindex", () => new Thread(KeepIndexFresh) { IsBackground = true }.Start());
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining | MethodImplOptions.AggressiveOptimization)]
    static void Mix(long rounds)
    {
        ulong state = (ulong)rounds;
        for (long round = 0; round < rounds; round++) state = state * 6364136223846793005 + (state >> 29);
        mixed += state;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void RenderLineItems() => Mix(RoundsPerMillisecond.Value);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void RepriceCatalog(int milliseconds) => Mix(milliseconds * RoundsPerMillisecond.Value);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void RebuildIndex() => Mix(60 * RoundsPerMillisecond.Value);

    static async Task ServeInvoiceAsync(int? reprice)
    {
        await Task.Yield();
        RenderLineItems();
        if (reprice != null) RepriceCatalog(reprice.Value);
    }

    static async Task ServePingAsync() => await Task.Delay(2);

    static void KeepIndexFresh()
    {
        while (true)
        {
            RebuildIndex();
            Thread.Sleep(240);
        }
    }
}
