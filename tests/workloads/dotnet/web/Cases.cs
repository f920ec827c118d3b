namespace Web;

static class Cases
{
    public delegate Task Handler(int id);

    // Each starts whatever runs in the background, and returns the handler.
    public static readonly Dictionary<string, Func<Handler>> ByName = new()
    {
        ["child-delay"] = () => Children.ServeStockAsync,
        ["straggler"] = () => Children.ServeSearchAsync,
        ["overlapped-child"] = () => Children.ServeStatementAsync,
        ["shared-task"] = Children.StartCatalog,
        ["http-call"] = () => Downstream.ServeHomeAsync,
        ["blocking-call"] = () => Downstream.ServeTaxAsync,
        ["blocking-gc"] = Heap.Start,
        ["channel-worker"] = Queues.StartWorker,
        ["semaphore"] = Queues.StartGate,
        ["starved-pool"] = () => Pool.Start(Pool.WaitForReport),
        ["sleeping-pool"] = () => Pool.Start(Pool.PollPrinter),
        ["held-lock"] = Locks.Start,
        ["cpu-branch"] = () => Compute.ServeOrderAsync,
        ["cpu-child"] = () => Compute.ServeAvatarAsync,
    };

    // Well above what a busy machine adds by itself.
    public const int SlowMilliseconds = 80;

    public static bool IsSlow(int id) => Program.IsPlanted && id % 25 == 0;

    // Runs a job twice a second, unless the cause has been removed.
    public static void NowAndThen(Action job)
    {
        if (!Program.IsPlanted) return;
        new Thread(() =>
        {
            while (true)
            {
                Thread.Sleep(500);
                job();
            }
        })
        { IsBackground = true }.Start();
    }
}
