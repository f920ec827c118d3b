using Microsoft.AspNetCore.Mvc;
using Microsoft.EntityFrameworkCore;

namespace Store;

// An ordinary service: a controller, a service class, a repository on EF Core, and a typed HttpClient. Its backend
// is a connection string and a URL, with a bar between them.
static class Layered
{
    public static Action<WebApplication> Register(IServiceCollection services)
    {
        string[] backends = Service.Backend.Split('|');
        Database.Open(services, backends[0], Database.UsualPool);
        // With a logger, each request has an Activity, and so a trace id.
        services.AddLogging(logging => logging.SetMinimumLevel(LogLevel.Error).AddConsole(console => console.LogToStandardErrorThreshold = LogLevel.Trace));
        services.AddScoped<BasketService>().AddScoped<BasketRepository>();
        services.AddHttpClient<TaxClient>(client => client.BaseAddress = new Uri(backends[1]))
            .ConfigurePrimaryHttpMessageHandler(() => new SocketsHttpHandler { UseProxy = false });
        return app => { };
    }
}

[ApiController]
[Route("api/baskets")]
public class BasketsController : ControllerBase
{
    [HttpGet("{id:int}/{currency?}")]
    public async Task<IActionResult> Show(int id, string? currency) =>
        Ok(await HttpContext.RequestServices.GetRequiredService<BasketService>().PriceAsync(id, currency ?? "EUR"));
}

class BasketService(BasketRepository baskets, TaxClient tax)
{
    public async Task<object> PriceAsync(int id, string currency)
    {
        Order? first = await baskets.FindFirstAsync(id);
        List<Order> items = await baskets.ListItemsAsync(id);
        int visits = await baskets.CountVisitsAsync();
        string rate = await tax.FetchRateAsync(id);
        return new { first, items, visits, rate, currency };
    }
}

class BasketRepository(StoreContext store)
{
    public async Task<Order?> FindFirstAsync(int id) => await store.Orders.FirstOrDefaultAsync(order => order.Id == id % 500);

    // The string stands for a secret in a statement.
    public async Task<List<Order>> ListItemsAsync(int id) =>
        await store.Orders.FromSql($"SELECT orders.* FROM orders, pg_sleep({SecondsToList(id)}) WHERE 'hunter2' <> ''")
            .Where(order => order.Customer == id % 100).ToListAsync();

    public async Task<int> CountVisitsAsync() => await store.Counters.SumAsync(counter => counter.Visits);

    static double SecondsToList(int id) => Fault.Strikes(id) ? Database.SlowSeconds : 0;
}

class TaxClient(HttpClient client)
{
    // A negative id asks for that many milliseconds, so that a test can make one request slow.
    public async Task<string> FetchRateAsync(int id) => await client.GetStringAsync($"/rates/{Math.Abs(id)}?ms={Math.Max(-id, 5)}");
}
