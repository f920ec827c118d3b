// A healthy ASP.NET Core service in which a test can make one thing go wrong:
//
//   /work?stall=300   one request waits that many milliseconds, in AwaitLedgerAsync
//   /work?spin=300    one request computes that long, in Reprice
//   /work?block=300   one request holds its thread that long, in PollPrinter
//   /work?spike=200   LoadReport keeps that many MiB
//
// Backlog.cs has the routes whose requests get stuck or queue up, and Host.cs those for a slow machine.
//
// It prints its URL as JSON, answers each line of standard input with the number of requests served, and exits
// when that closes.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Text.Json;

namespace Incident;

static class Program
{
    static readonly List<byte[]> Reports = [];
    static volatile byte[]? page;
    static long served;

    static void Main()
    {
        var builder = WebApplication.CreateBuilder(new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory });
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        var app = builder.Build();
        app.MapGet("/work", ServeAsync);
        Backlog.AddRoutes(app);
        Host.AddRoutes(app);
        app.Start();

        var url = app.Urls.First() + "/work";
        // The first request is slow, with compiling.
        new HttpClient().GetStringAsync(url + "?stall=1&spin=1&spike=0").Wait();
        Console.WriteLine(JsonSerializer.Serialize(new { url }));
        while (Console.ReadLine() != null) Console.WriteLine(Interlocked.Read(ref served));
    }

    static async Task<string> ServeAsync(int? stall, int? spin, int? spike, int? block)
    {
        if (stall != null) await AwaitLedgerAsync(stall.Value);
        if (spin != null) Reprice(spin.Value);
        if (spike != null) LoadReport(spike.Value);
        await Task.Yield();
        if (block != null) PollPrinter(block.Value);
        RenderPage();
        Interlocked.Increment(ref served);
        return "ok\n";
    }

    static async Task AwaitLedgerAsync(int milliseconds) => await Task.Delay(milliseconds);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Reprice(int milliseconds)
    {
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < milliseconds;) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LoadReport(int mebibytes)
    {
        for (int chunk = 0; chunk < mebibytes * 16; chunk++) Reports.Add(new byte[64 << 10]);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void PollPrinter(int milliseconds) => Thread.Sleep(milliseconds);

    // The decoy: over a few seconds, it sets off the most collections.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RenderPage() => page = new byte[8 << 10];
}
