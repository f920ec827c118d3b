using Grpc.Core;
using Grpc.Net.Client;
using Store.Contracts;

namespace Store;

class StockService : Stock.StockBase
{
    public static Action<WebApplication> Register(IServiceCollection services)
    {
        services.AddGrpc();
        return app => app.MapGrpcService<StockService>();
    }

    public override async Task<Item> Reserve(Item item, ServerCallContext context)
    {
        await Decoy.LoadProfileAsync();
        await AskWarehouseAsync((int)item.Id);
        return item;
    }

    static async Task AskWarehouseAsync(int id) => await Task.Delay(Fault.Delay(id));

    public override async Task Watch(Item item, IServerStreamWriter<Item> changes, ServerCallContext context)
    {
        for (int change = 0; change < 10; change++)
        {
            await changes.WriteAsync(item);
            await Task.Delay(30);
        }
    }
}

// All its calls share one HTTP/2 connection to a StockService.
static class Checkout
{
    static readonly Stock.StockClient Client = new(GrpcChannel.ForAddress(
        Service.Backend, new() { HttpHandler = new SocketsHttpHandler { UseProxy = false } }));

    public static Action<WebApplication> Register(IServiceCollection services) => app => app.MapGet("/orders/{id}", ServeAsync);

    static async Task ServeAsync(int id)
    {
        await ReserveBoxAsync();
        await ReserveItemAsync(id);
    }

    // The decoy, on the same connection.
    static async Task ReserveBoxAsync()
    {
        var box = new Item { Id = (uint)Enumerable.Range(0, 2).First(id => Fault.PlaceOf(id, 25) != 0) };
        await Client.ReserveAsync(box);
        await Client.ReserveAsync(box);
    }

    static async Task ReserveItemAsync(int id) => await Client.ReserveAsync(new Item { Id = (uint)id });
}
