// An ASP.NET Core service whose slow requests have a known cause.
//
//   web CASE planted|removed [BACKEND_URL]
//
// It prints its URL as JSON, then obeys lines on standard input until that closes:
//
//   served    print when up to 1,000 more requests began and ended, in Unix nanoseconds
//   sources   print the event sources that are enabled
using System.Collections.Concurrent;
using System.Diagnostics.Tracing;
using System.Text.Json;

namespace Web;

static class Program
{
    static readonly ConcurrentQueue<long[]> Served = new();

    public static bool IsPlanted { get; private set; }
    public static string Backend { get; private set; } = "";

    static int Main(string[] arguments)
    {
        if (arguments.Length < 2 || !Cases.ByName.TryGetValue(arguments[0], out var prepare))
        {
            Console.Error.WriteLine($"usage: web {string.Join('|', Cases.ByName.Keys)} planted|removed [BACKEND_URL]");
            return 2;
        }
        IsPlanted = arguments[1] == "planted";
        Backend = arguments.ElementAtOrDefault(2) ?? "";

        var builder = WebApplication.CreateBuilder(new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory });
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        builder.Services.AddControllers();
        var app = builder.Build();
        app.UseWhen(context => context.Request.Path != "/busy", branch => branch.Use(Meter));
        app.MapGet("/orders/{id}", prepare());
        app.MapGet("/busy", Busy.ServeAsync);
        app.MapGet("/files/{**path}", (string path) => path);
        app.MapControllers();
        app.Start();

        Console.WriteLine(JsonSerializer.Serialize(new { url = app.Urls.First() }));
        while (Console.ReadLine() is { } command)
        {
            if (command == "sources")
            {
                Console.WriteLine(string.Join(' ', EventSource.GetSources().Where(each => each.IsEnabled()).Select(each => each.Name)));
                continue;
            }
            var served = new List<long[]>();
            while (served.Count < 1000 && Served.TryDequeue(out var one)) served.Add(one);
            Console.WriteLine(JsonSerializer.Serialize(served));
        }
        return 0;
    }

    static async Task Meter(HttpContext context, RequestDelegate next)
    {
        long start = Now();
        await next(context);
        Served.Enqueue([start, Now()]);
    }

    static long Now() => (DateTime.UtcNow - DateTime.UnixEpoch).Ticks * 100;
}
