// Cases in which the heap grows.
using System.Runtime.CompilerServices;

namespace Planted;

// A leak under thirty times as much churn.
static class Leak
{
    const long Limit = 1_500_000_000;

    public static long Bytes;
    static Link? kept;
    static readonly object[] Recent = new object[24];
    static int steps;

    sealed record Link(Link? Next, byte[] Data);

    public static void Step()
    {
        Keep(2000);
        Garbage.Churn(60_000);
    }

    // The churn lives for a while among large objects, where only background collections can free it.
    public static void StepWithLargeObjects()
    {
        if (steps % 30 == 0) Keep(200_000);
        Borrow();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Keep(int size)
    {
        if (Bytes > Limit) return;
        kept = new Link(kept, new byte[size]);
        Bytes += size + Garbage.Header + 32;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Borrow() => Recent[steps++ % Recent.Length] = new byte[200_000];
}

// Steady churn; then, in the second phase, 200 MB that stay.
static class Spike
{
    static readonly List<byte[]> Loaded = [];

    public static void Step()
    {
        if (Program.SecondPhase && Loaded.Count < 20_000) LoadReport();
        else Garbage.Churn(100_000);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LoadReport()
    {
        for (int i = 0; i < 10; i++) Loaded.Add(new byte[10_000]);
    }
}

// Ten million live objects, under large garbage that keeps background collections coming.
static class Crowded
{
    static readonly object[] Crowd = [.. Enumerable.Range(0, 10_000_000).Select(_ => new object())];

    public static void Step() => Garbage.Last = new byte[Crowd.Length / 10];
}
