// Cases about how bytes are shared out.
using System.Runtime.CompilerServices;

namespace Planted;

// Three sites with 70, 25 and 5 percent of the bytes.
static class Mix
{
    static long seventy, twentyFive, five;
    static readonly Random Order = new(1);

    // In runs of 64 kB, as when each request does one kind of work.
    public static void Step()
    {
        double draw = Order.NextDouble();
        if (draw < 0.70) for (int i = 0; i < 64; i++) Seventy();
        else if (draw < 0.95) for (int i = 0; i < 1024; i++) TwentyFive();
        else for (int i = 0; i < 16; i++) Five();
    }

    // Object by object. A trigger stack is that of the object after the one that spent the budget, which
    // here is nearly always a small one.
    public static void StepShuffled()
    {
        // A site's chance is its share over its size.
        const double First = 70.0 / 1024, Second = 25.0 / 64, Third = 5.0 / 4096;
        for (int i = 0; i < 400; i++)
        {
            double draw = Order.NextDouble() * (First + Second + Third);
            if (draw < First) Seventy();
            else if (draw < First + Second) TwentyFive();
            else Five();
        }
    }

    // The same shares in a strict rhythm, which a fixed budget between collections can fall in step with.
    public static void StepInRhythm()
    {
        for (int i = 0; i < 400; i++)
        {
            double first = seventy / 70.0, second = twentyFive / 25.0, third = five / 5.0;
            if (first <= second && first <= third) Seventy();
            else if (second <= third) TwentyFive();
            else Five();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int StepFromDepth(int frames)
    {
        if (frames > 0) return StepFromDepth(frames - 1) + 1;
        Step();
        return 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Seventy()
    {
        Garbage.Last = new byte[1024 - Garbage.Header];
        seventy += 1024;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void TwentyFive()
    {
        Garbage.Last = new int[(64 - Garbage.Header) / 4];
        twentyFive += 64;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Five()
    {
        Garbage.Last = new long[(4096 - Garbage.Header) / 8];
        five += 4096;
    }
}

// In the second phase, one new site has all of the bytes.
static class Takeover
{
    public static void Step()
    {
        if (Program.SecondPhase) Import();
        else Mix.Step();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Import()
    {
        for (int i = 0; i < 32; i++) Garbage.Last = new char[1000];
    }
}

// A buffer with 90% of the bytes, then small objects. Trigger stacks blame the small ones.
static class Skew
{
    static readonly Random Sizes = new(1);

    public static void Step()
    {
        int size = Sizes.Next(4096, 32768);
        Buffer(size);
        Garbage.Churn(size / 9);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Buffer(int size) => Garbage.Last = new byte[size];
}

static class Large
{
    public static void Step()
    {
        Buffer();
        Garbage.Churn(110_000);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Buffer() => Garbage.Last = new byte[1_000_000];
}

static class Induced
{
    static int steps;

    public static void Step()
    {
        Garbage.Churn(100_000);
        if (++steps % 10 == 0) Tidy();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Tidy()
    {
        GC.Collect();
        Garbage.Last = null; // Not a tail call, which would leave no frame.
    }
}
