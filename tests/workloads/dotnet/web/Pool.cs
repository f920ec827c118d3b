using System.Runtime.CompilerServices;

namespace Web;

static class Pool
{
    static readonly int Threads = Math.Max(4, Environment.ProcessorCount);

    static void LimitThreads()
    {
        ThreadPool.SetMinThreads(Threads, Threads);
        ThreadPool.SetMaxThreads(Threads, Threads);
    }

    public static Cases.Handler Start(Action block)
    {
        LimitThreads();
        Fault.NowAndThen(() =>
        {
            for (int thread = 0; thread < Threads; thread++) Task.Run(block);
        });
        return ServeAsync;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    public static void WaitForReport() => new TaskCompletionSource().Task.Wait(Fault.Milliseconds);

    // Raises no event at all.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    public static void PollPrinter() => Thread.Sleep(Fault.Milliseconds);

    static async Task ServeAsync(int id) => await Decoy.LoadProfileAsync();

    // The requests themselves block, on calls that need a thread of the same pool to finish.
    public static Cases.Handler StartQuotes()
    {
        LimitThreads();
        return ServeQuoteAsync;
    }

    static async Task ServeQuoteAsync(int id)
    {
        await Upstream.Shared.GetAsync(8);
        if (Fault.IsPlanted && id % 100 < 2 * Threads) ConvertCurrency();
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void ConvertCurrency() => Upstream.Shared.GetAsync(30).Wait(Fault.Milliseconds);
}
