// One of several services that call each other, with the routes of tests/workloads/go/relay. The backend is the
// route to call, or grpc://HOST:PORT, and PROFILE is the decoy's. With TRACE_IDS, each request has a trace id.
using System.Diagnostics;
using Grpc.Core;
using Grpc.Net.Client;
using Store.Contracts;

namespace Store;

static class Relay
{
    static readonly HttpClient Client = new(new SocketsHttpHandler { UseProxy = false });
    static readonly string Profile = Environment.GetEnvironmentVariable("PROFILE") ?? "";
    static readonly Lazy<TestService.TestServiceClient> Rates = new(() => new(GrpcChannel.ForAddress(
        Service.Backend.Replace("grpc://", "http://"), new() { HttpHandler = new SocketsHttpHandler { UseProxy = false } })));
    static int lookups;

    public static Action<WebApplication> Register(IServiceCollection services)
    {
        if (Environment.GetEnvironmentVariable("TRACE_IDS") != null)
        {
            ActivitySource.AddActivityListener(new()
            {
                ShouldListenTo = source => source.Name == "Microsoft.AspNetCore",
                Sample = (ref ActivityCreationOptions<ActivityContext> _) => ActivitySamplingResult.PropagationData,
            });
        }
        services.AddGrpc();
        return app =>
        {
            app.MapGet("/checkout/{id}", CheckoutAsync);
            app.MapGet("/tax/{id}", TaxAsync);
            app.MapGrpcService<RateService>();
        };
    }

    static async Task<string> CheckoutAsync(int id)
    {
        await LoadProfileAsync(id);
        await LoadTaxAsync(id);
        return "paid\n";
    }

    static async Task LoadProfileAsync(int id) => await Client.GetStringAsync($"{Profile}/{id}");

    static async Task LoadTaxAsync(int id)
    {
        if (Service.Backend.StartsWith("grpc://")) await Rates.Value.UnaryCallAsync(new());
        else await Client.GetStringAsync($"{Service.Backend}/{id}");
    }

    static async Task<string> TaxAsync(int id)
    {
        await LookUpRateAsync();
        return "20%\n";
    }

    public static async Task LookUpRateAsync()
    {
        await ReadRateAsync();
        if (Fault.Strikes(Interlocked.Increment(ref lookups))) await AskRegistryAsync();
    }

    static async Task ReadRateAsync() => await Task.Delay(2);

    static async Task AskRegistryAsync() => await Task.Delay(Fault.Milliseconds);
}

class RateService : TestService.TestServiceBase
{
    public override async Task<Nothing> UnaryCall(Nothing request, ServerCallContext context)
    {
        await Relay.LookUpRateAsync();
        return request;
    }
}
