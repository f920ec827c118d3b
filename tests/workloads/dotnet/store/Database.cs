using Microsoft.AspNetCore.Mvc;
using Microsoft.EntityFrameworkCore;
using Npgsql;

namespace Store;

enum Trouble { SlowQuery, RowLock, EmptyPool }

public interface IOrders
{
    // The decoy: the longest step of a typical request.
    Task LoadCustomerAsync(int id);
    Task FindOrdersAsync(int id);
    Task CountVisitAsync();

    // These two run in the background.
    Task RecountVisitsAsync();
    Task ExportOrdersAsync();
}

[ApiController]
[Route("api/orders")]
public class OrdersController(IOrders orders) : ControllerBase
{
    [HttpGet("{id:int}")]
    public async Task<IActionResult> Show(int id)
    {
        await orders.LoadCustomerAsync(id);
        await orders.FindOrdersAsync(id);
        await orders.CountVisitAsync();
        return Ok(new { id });
    }
}

static class Database
{
    public const double DecoySeconds = 0.006;
    public const double SlowSeconds = Fault.Milliseconds / 1000.0;
    public const int UsualPool = 30;
    const int SmallPool = 6;

    static Trouble planted;

    public static double SecondsToFind(int id) => planted == Trouble.SlowQuery && Fault.Strikes(id) ? SlowSeconds : 0;

    public static void Open(IServiceCollection services, string connection, int poolSize)
    {
        // A schema of its own, so that services can share a server.
        string schema = $"store_{Guid.NewGuid():N}";
        var source = NpgsqlDataSource.Create(new NpgsqlConnectionStringBuilder(connection)
        {
            SearchPath = schema,
            MaxPoolSize = poolSize,
        });
        source.CreateCommand($"""
            CREATE SCHEMA {schema};
            CREATE UNLOGGED TABLE orders AS SELECT n AS id, n % 100 AS customer FROM generate_series(1, 500) n;
            CREATE UNLOGGED TABLE counters AS SELECT 1 AS id, 0 AS visits
            """).ExecuteNonQuery();
        services.AddSingleton(source).AddDbContext<StoreContext>(options => options.UseNpgsql(source));
    }

    public static Action<WebApplication> Register<T>(IServiceCollection services, Trouble trouble) where T : class, IOrders
    {
        planted = trouble;
        Open(services, Service.Backend, trouble == Trouble.EmptyPool ? SmallPool : UsualPool);
        services.AddScoped<IOrders, T>();
        return app =>
        {
            if (trouble == Trouble.RowLock) InBackground(app, 1, orders => orders.RecountVisitsAsync());
            if (trouble == Trouble.EmptyPool) InBackground(app, SmallPool, orders => orders.ExportOrdersAsync());
        };
    }

    static void InBackground(WebApplication app, int copies, Func<IOrders, Task> job) => Fault.NowAndThen(() =>
    {
        for (int copy = 0; copy < copies; copy++)
        {
            Task.Run(async () =>
            {
                await using var scope = app.Services.CreateAsyncScope();
                await job(scope.ServiceProvider.GetRequiredService<IOrders>());
            });
        }
    });
}
