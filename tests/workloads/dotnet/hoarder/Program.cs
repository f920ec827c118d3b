// A layered service whose memory goes wrong in one way, or is repaired. It sends itself 100 requests a second.
//
//   hoarder CASE planted|removed
//
// It prints its URL as JSON, and exits when standard input closes. In the case "spike", each line of that starts
// one export. In the case "crowd", the second argument is the number of objects to keep.
using System.Text.Json;

namespace Hoarder;

static class Program
{
    public static string Case { get; private set; } = "";
    public static bool IsPlanted { get; private set; }

    static void Main(string[] arguments)
    {
        (Case, IsPlanted) = (arguments[0], arguments[1] == "planted");
        var builder = WebApplication.CreateBuilder(new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory });
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        builder.Services.AddControllers();
        builder.Services.AddSingleton<PriceFeed>().AddSingleton<AuditQueue>().AddSingleton<Catalog>();
        builder.Services.AddScoped<Checkout>().AddHostedService<AuditShipper>();
        var app = builder.Build();
        app.MapControllers();
        app.Start();

        var client = new HttpClient { BaseAddress = new Uri(app.Urls.First()) };
        if (Case == "crowd") Crowd.Gather(int.Parse(arguments[1]));
        for (int order = 0; order < 50; order++) client.GetStringAsync($"/orders/{order}").Wait();
        _ = KeepOrderingAsync(client);
        Console.WriteLine(JsonSerializer.Serialize(new { url = app.Urls.First() }));
        while (Console.ReadLine() != null) _ = client.GetStringAsync("/export");
    }

    static async Task KeepOrderingAsync(HttpClient client)
    {
        using var timer = new PeriodicTimer(TimeSpan.FromMilliseconds(10));
        for (int order = 50; order < 12_000 && await timer.WaitForNextTickAsync(); order++)
            await client.GetStringAsync($"/orders/{order}");
    }
}
