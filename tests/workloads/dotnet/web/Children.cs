namespace Web;

static class Children
{
    static volatile Task catalog = Task.CompletedTask;

    public static async Task ServeStockAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        await Task.Run(() => ReserveStockAsync(id));
    }

    static async Task ReserveStockAsync(int id) => await Task.Delay(Fault.Delay(id));

    public static async Task ServeSearchAsync(int id) =>
        await Task.WhenAll(Decoy.LoadProfileAsync(), ReadArchiveAsync(id), ReadRunnerUpAsync(id));

    static async Task ReadArchiveAsync(int id) => await Task.Delay(Fault.Delay(id));

    // Slow in the same requests, planted or not, but never the last.
    static async Task ReadRunnerUpAsync(int id) => await Task.Delay(Fault.PlaceOf(id, 25) == 0 ? 30 : 1);

    public static async Task ServeStatementAsync(int id)
    {
        Task history = ReadArchiveAsync(id);
        await ReadRunnerUpAsync(id);
        await history;
    }

    public static Cases.Handler StartCatalog()
    {
        Fault.NowAndThen(() => catalog = ReloadCatalogAsync());
        return ServeCatalogAsync;
    }

    static async Task ReloadCatalogAsync() => await Task.Delay(Fault.Milliseconds);

    static async Task ServeCatalogAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        await catalog;
    }
}
