using System.Threading.Channels;

namespace Web;

static class Queues
{
    static readonly Channel<Func<Task>> Jobs = Channel.CreateUnbounded<Func<Task>>();
    static readonly SemaphoreSlim Gate = new(2);

    public static Cases.Handler StartWorker()
    {
        Task.Run(WorkAsync);
        Fault.NowAndThen(() => Jobs.Writer.TryWrite(SendNewsletterAsync));
        return ServeThumbnailAsync;
    }

    static async Task WorkAsync()
    {
        await foreach (var job in Jobs.Reader.ReadAllAsync()) await job();
    }

    static async Task SendNewsletterAsync() => await Task.Delay(Fault.Milliseconds);

    static async Task ServeThumbnailAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        var done = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        Jobs.Writer.TryWrite(() =>
        {
            done.SetResult();
            return Task.CompletedTask;
        });
        await done.Task;
    }

    public static Cases.Handler StartGate()
    {
        Fault.NowAndThen(() => Task.WhenAll(ExportLedgerAsync(), ExportLedgerAsync()));
        return ServeBalanceAsync;
    }

    static async Task ExportLedgerAsync()
    {
        await Gate.WaitAsync();
        await Task.Delay(Fault.Milliseconds);
        Gate.Release();
    }

    static async Task ServeBalanceAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        await Gate.WaitAsync();
        await Task.Yield();
        Gate.Release();
    }
}
