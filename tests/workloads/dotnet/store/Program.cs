// Services built on other people's libraries, whose slow requests have a known cause. shared/Service.cs says how
// to run it. The backend is a PostgreSQL connection string, or the URL of the server that is called.
namespace Store;

static class Program
{
    // Each registers its services, and returns what maps its endpoints.
    delegate Action<WebApplication> Case(IServiceCollection services);

    static readonly Dictionary<string, Case> Cases = new()
    {
        ["npgsql-slow-query"] = With<SqlOrders>(Trouble.SlowQuery),
        ["npgsql-row-lock"] = With<SqlOrders>(Trouble.RowLock),
        ["npgsql-pool"] = With<SqlOrders>(Trouble.EmptyPool),
        ["npgsql-blocking"] = With<BlockingOrders>(Trouble.SlowQuery),
        ["ef-slow-query"] = With<EntityOrders>(Trouble.SlowQuery),
        ["ef-row-lock"] = With<EntityOrders>(Trouble.RowLock),
        ["ef-pool"] = With<EntityOrders>(Trouble.EmptyPool),
        ["layered"] = Layered.Register,
        ["grpc-server"] = StockService.Register,
        ["grpc-client"] = Checkout.Register,
        ["relay"] = Relay.Register,
        ["yarp-upstream"] = services => Gateway.Register(services, isUpstreamSlow: true),
        ["yarp-transform"] = services => Gateway.Register(services, isUpstreamSlow: false),
    };

    static void Main(string[] arguments)
    {
        Case register = Service.Choose(arguments, Cases);
        var builder = Service.NewBuilder();
        Action<WebApplication> map = register(builder.Services);
        var app = builder.Build();
        app.Use(Service.Meter);
        map(app);
        Service.Serve(app);
    }

    static Case With<T>(Trouble trouble) where T : class, IOrders => services => Database.Register<T>(services, trouble);
}
