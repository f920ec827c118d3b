namespace Web;

// The innermost method is shared, and the answer is whichever call makes it slow.
static class Callers
{
    static async Task FetchMenuAsync() => await Upstream.Shared.GetAsync(8);

    public static async Task ServeItemsAsync(int id)
    {
        await FetchMenuAsync();
        await LoadItemsAsync(Fault.Strikes(id) ? 60 : 2);
    }

    static async Task LoadItemsAsync(int count)
    {
        for (int item = 0; item < count; item++) await Upstream.Shared.GetAsync(1);
    }

    // Slow every time.
    public static async Task ServeReportAsync(int id)
    {
        await FetchMenuAsync();
        await FetchRankingAsync();
    }

    static async Task FetchRankingAsync() => await Upstream.Shared.GetAsync(Fault.IsPlanted ? Fault.Milliseconds : 0);

    // Both lists share CheckSessionAsync, which is slow now and then for both.
    public static async Task ServeMailAsync(int id)
    {
        await FetchMenuAsync();
        await (id % 2 == 0 ? ListReceivedAsync(id) : ListSentAsync(id));
    }

    static async Task ListReceivedAsync(int id) => await CheckSessionAsync(id);

    static async Task ListSentAsync(int id) => await CheckSessionAsync(id);

    static async Task CheckSessionAsync(int id) => await Upstream.Shared.GetAsync(Fault.Delay(id, 0));

    public static async Task ServeInvoiceAsync(int id)
    {
        await FetchMenuAsync();
        await FetchTaxRateAsync(id);
    }

    static async Task FetchTaxRateAsync(int id) => await Upstream.Shared.GetAsync(0, failures: Fault.Strikes(id) ? 1 : 0);
}
