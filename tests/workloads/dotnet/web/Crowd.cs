namespace Web;

// 100,000 tasks wait in the background, and each wakes every twenty seconds or so.
static class Crowd
{
    public static Cases.Handler Start()
    {
        for (int session = 0; session < 100_000; session++) _ = KeepAliveAsync(session);
        return Children.ServeStockAsync;
    }

    static async Task KeepAliveAsync(int session)
    {
        await Task.Delay(session / 5);
        while (true) await Task.Delay(20_000);
    }
}
