using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Web;

static class Work
{
    static ulong sink;

    // Inlined, so that the time is its caller's own.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Spin(double milliseconds)
    {
        long until = Stopwatch.GetTimestamp() + (long)(milliseconds * Stopwatch.Frequency / 1000);
        ulong state = 1;
        while (Stopwatch.GetTimestamp() < until)
        {
            for (int round = 0; round < 5000; round++) state = state * 6364136223846793005 + 1;
        }
        sink = state;
    }
}

// As little work as a request with two awaits can be, so that tracing costs it the most.
static class Busy
{
    public static async Task<string> ServeAsync()
    {
        await StepAsync();
        await StepAsync();
        return "ok";
    }

    static async Task StepAsync() => await Task.Yield();
}
