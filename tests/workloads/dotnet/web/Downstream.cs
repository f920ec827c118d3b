namespace Web;

static class Downstream
{
    public static async Task ServeHomeAsync(int id)
    {
        await FetchBannerAsync();
        await FetchRecommendationsAsync(id);
    }

    public static async Task FetchBannerAsync() => await Upstream.Shared.GetAsync(8);

    static async Task FetchRecommendationsAsync(int id) => await Upstream.Shared.GetAsync(Fault.Delay(id, 0));

    static readonly Upstream SignedClient = new(new SigningHandler { InnerHandler = new SocketsHttpHandler { UseProxy = false } });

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
        await SignedClient.GetAsync(8);
        await FetchReviewsAsync(id);
    }

    static async Task FetchReviewsAsync(int id) => await SignedClient.GetAsync(Fault.Delay(id, 0));

    public static async Task FetchInvoiceAsync(int milliseconds) => await Upstream.Shared.GetAsync(milliseconds);

    public static async Task ServeTaxAsync(int id)
    {
        await FetchBannerAsync();
        if (Fault.Strikes(id)) FetchRatesAsync().Wait();
    }

    static async Task FetchRatesAsync() => await Upstream.Shared.GetAsync(Fault.Milliseconds);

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
        await Upstream.Shared.GetAsync(Fault.Strikes(id) ? 1000 : 0, deadline: deadline);
}
