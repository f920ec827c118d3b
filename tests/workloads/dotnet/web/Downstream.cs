namespace Web;

static class Downstream
{
    static readonly HttpClient Client = new(new SocketsHttpHandler { UseProxy = false });

    static string Taking(int milliseconds) => $"{Program.Backend}/?ms={milliseconds}";

    public static async Task ServeHomeAsync(int id)
    {
        await FetchBannerAsync();
        await FetchRecommendationsAsync(id);
    }

    static async Task FetchBannerAsync() => await Client.GetStringAsync(Taking(8));

    static async Task FetchRecommendationsAsync(int id) =>
        await Client.GetStringAsync(Taking(Cases.IsSlow(id) ? Cases.SlowMilliseconds : 0));

    public static async Task ServeTaxAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        if (Cases.IsSlow(id)) FetchRatesAsync().Wait();
    }

    static async Task FetchRatesAsync() => await Client.GetStringAsync(Taking(Cases.SlowMilliseconds));
}
