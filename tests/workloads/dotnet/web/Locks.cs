using System.Runtime.CompilerServices;

namespace Web;

static class Locks
{
    static readonly object Sessions = new();

    public static Cases.Handler Start()
    {
        // Or the waiters would starve the pool, which is another case.
        ThreadPool.SetMinThreads(32, 32);
        Fault.NowAndThen(EvictSessions);
        return ServeAsync;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void EvictSessions()
    {
        lock (Sessions) Work.Spin(Fault.Milliseconds);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void TouchSession()
    {
        lock (Sessions) Work.Spin(0.02);
    }

    static async Task ServeAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        TouchSession();
    }
}
