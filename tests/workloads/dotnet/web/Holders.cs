using System.Runtime.CompilerServices;

namespace Web;

// A background job takes what requests need, and keeps it.
static class Holders
{
    static readonly Upstream Pricing = new(new SocketsHttpHandler { UseProxy = false, MaxConnectionsPerServer = 2 });

    public static Cases.Handler StartArchiving()
    {
        Fault.NowAndThen(() => Task.WhenAll(PullArchiveAsync(), PullArchiveAsync()));
        return ServePriceAsync;
    }

    static async Task PullArchiveAsync() => await Pricing.GetAsync(Fault.Milliseconds);

    static async Task ServePriceAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        await FetchPriceAsync();
    }

    static async Task FetchPriceAsync() => await Pricing.GetAsync(0);

    static readonly ReaderWriterLockSlim Tariffs = new();

    public static Cases.Handler StartTariffs()
    {
        // Or the waiters would starve the pool, which is another case.
        ThreadPool.SetMinThreads(32, 32);
        Fault.NowAndThen(ReloadTariffs);
        return ServeTariffAsync;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void ReloadTariffs()
    {
        Tariffs.EnterWriteLock();
        Thread.Sleep(Fault.Milliseconds);
        Tariffs.ExitWriteLock();
    }

    static async Task ServeTariffAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        Tariffs.EnterReadLock();
        Tariffs.ExitReadLock();
    }
}
