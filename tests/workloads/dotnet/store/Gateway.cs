using Yarp.ReverseProxy.Configuration;
using Yarp.ReverseProxy.Transforms;

namespace Store;

static class Gateway
{
    public static Action<WebApplication> Register(IServiceCollection services, bool isUpstreamSlow)
    {
        RouteConfig route = new() { RouteId = "orders", ClusterId = "shop", Match = new() { Path = "/orders/{id}" } };
        ClusterConfig cluster = new()
        {
            ClusterId = "shop",
            Destinations = new Dictionary<string, DestinationConfig> { ["only"] = new() { Address = Service.Backend } },
        };
        services.AddReverseProxy().LoadFromMemory([route], [cluster]).AddTransforms(transforms => transforms.AddRequestTransform(async request =>
        {
            int id = int.Parse((string)request.HttpContext.Request.RouteValues["id"]!);
            // Whichever of the two steps is not the cause is the decoy.
            await CheckTokenAsync(isUpstreamSlow ? 8 : Fault.Delay(id));
            request.Query.Collection["ms"] = $"{(isUpstreamSlow ? Fault.Delay(id) : 8)}";
        }));
        return app => app.MapReverseProxy();
    }

    static async Task CheckTokenAsync(int milliseconds) => await Task.Delay(milliseconds);
}
