// Allocates in a way whose right answer is known.
//
//   planted CASE MEGABYTES_PER_SECOND
//
// It prints "ready", then obeys lines on standard input:
//
//   exit    end, as it also does when its input closes
//   go      begin the second phase, in the cases that have one
//   stats   print the CPU seconds used, the bytes allocated and the bytes leaked so far
namespace Planted;

static class Program
{
    public static volatile bool SecondPhase;

    static int Main(string[] arguments)
    {
        if (arguments.Length != 2 || !Cases.ByName.TryGetValue(arguments[0], out var step))
        {
            Console.Error.WriteLine($"usage: planted {string.Join('|', Cases.ByName.Keys)} MEGABYTES_PER_SECOND");
            return 2;
        }
        double bytesPerSecond = double.Parse(arguments[1]) * 1e6;
        step();
        new Thread(() => Pace(step, bytesPerSecond)) { IsBackground = true }.Start();
        Console.WriteLine("ready");

        while (Console.ReadLine() is { } command and not "exit")
        {
            if (command == "go") SecondPhase = true;
            Console.WriteLine(command == "stats"
                ? $"{CpuSeconds():F6} {GC.GetTotalAllocatedBytes(true)} {Leak.Bytes}"
                : "ok");
        }
        return 0;
    }

    // Time lost to a busy machine is not made up for, so the rate never rises above the one asked for.
    static void Pace(Action step, double bytesPerSecond)
    {
        var clock = System.Diagnostics.Stopwatch.StartNew();
        double allowed = GC.GetTotalAllocatedBytes();
        while (true)
        {
            Thread.Sleep(2);
            double seconds = Math.Min(clock.Elapsed.TotalSeconds, 0.05);
            clock.Restart();
            allowed += seconds * bytesPerSecond;
            while (GC.GetTotalAllocatedBytes() < allowed) step();
        }
    }

    // Process.TotalProcessorTime counts only in hundredths of a second.
    static double CpuSeconds()
    {
        const int ProcessCpuClock = 2;
        var time = new long[2];
        if (clock_gettime(ProcessCpuClock, time) != 0) throw new IOException("no CPU clock");
        return time[0] + time[1] / 1e9;
    }

    [System.Runtime.InteropServices.DllImport("libc")]
    static extern int clock_gettime(int clock, [System.Runtime.InteropServices.Out] long[] time);
}
