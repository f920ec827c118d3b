namespace Web;

static class Downstream
{
    static readonly HttpClient Client = new(new SocketsHttpHandler { UseProxy = false });

    static string Taking(int milliseconds) => $"{Service.Backend}/?ms={milliseconds}";

    public static async Task ServeHomeAsync(int id)
    {
        await FetchBannerAsync();
        await FetchRecommendationsAsync(id);
    }

    static async Task FetchBannerAsync() => await Client.GetStringAsync(Taking(8));

    static async Task FetchRecommendationsAsync(int id) =>
        await Client.GetStringAsync(Taking(Fault.Delay(id, 0)));

    static readonly HttpClient SignedClient = new(new SigningHandler { InnerHandler = new SocketsHttpHandler { UseProxy = false } });

    // Every call passes through it, fast or slow.
    sealed class SigningHandler : DelegatingHandler
    {
        protected override async Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken token)
        {
            request.Headers.Add("X-Signature", "none");
            return await base.SendAsync(request, token);
        }
    }

    public static async Task ServeReviewsAsync(int id)
    {
        await SignedClient.GetStringAsync(Taking(8));
        await FetchReviewsAsync(id);
    }

    static async Task FetchReviewsAsync(int id) => await SignedClient.GetStringAsync(Taking(Fault.Delay(id, 0)));

    public static async Task FetchInvoiceAsync(int milliseconds) => await Client.GetStringAsync(Taking(milliseconds));

    public static async Task ServeTaxAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        if (Fault.Strikes(id)) FetchRatesAsync().Wait();
    }

    static async Task FetchRatesAsync() => await Client.GetStringAsync(Taking(Fault.Milliseconds));

    public static async Task ServeShippingAsync(int id)
    {
        await FetchBannerAsync();
        using var deadline = new CancellationTokenSource(Fault.Milliseconds);
        try
        {
            await FetchCarriersAsync(id, deadline.Token);
        }
        catch (OperationCanceledException)
        {
        }
    }

    static async Task FetchCarriersAsync(int id, CancellationToken deadline) =>
        await Client.GetStringAsync(Taking(Fault.Strikes(id) ? 1000 : 0), deadline);
}
