using System.Collections.Concurrent;
using System.Runtime.CompilerServices;

namespace Web;

static class Handoffs
{
    static readonly BlockingCollection<(int Id, TaskCompletionSource Done)> Labels = [];

    // The rest of each request runs on one of these threads, which are not the pool's, and ends there.
    public static Cases.Handler StartPrinter()
    {
        for (int thread = 0; thread < 4; thread++) new Thread(RunPrinter) { IsBackground = true }.Start();
        return ServeLabelAsync;
    }

    static void RunPrinter()
    {
        foreach (var (id, done) in Labels.GetConsumingEnumerable())
        {
            if (Fault.Strikes(id)) ChangeRibbon();
            done.SetResult();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void ChangeRibbon() => Thread.Sleep(Fault.Milliseconds);

    static async Task ServeLabelAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        var done = new TaskCompletionSource();
        Labels.Add((id, done));
        await done.Task;
    }

    public static async Task ServeQuoteAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        await Task.WhenAny(AskInsurerAsync(id), Task.Delay(Fault.Milliseconds));
    }

    static async Task AskInsurerAsync(int id) => await Task.Delay(Fault.Strikes(id) ? 2000 : 1);
}
