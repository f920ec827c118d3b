using System.Runtime.CompilerServices;

namespace Web;

static class Heap
{
    sealed class Entry(Entry? next)
    {
        public Entry? Next => next;
    }

    static Entry? live;
    static byte[]? garbage;

    public static Cases.Handler Start()
    {
        for (int count = 0; count < 2_000_000; count++) live = new Entry(live);
        Fault.NowAndThen(TrimCache);
        return ServeAsync;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void TrimCache() => GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);

    static async Task ServeAsync(int id)
    {
        garbage = new byte[20_000];
        await Decoy.LoadProfileAsync();
    }
}
