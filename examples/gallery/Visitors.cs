namespace Gallery;

static class Visitors
{
    public static async Task BrowseAsync(Uri site, CancellationToken stopping)
    {
        using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = site };
        using var timer = new PeriodicTimer(TimeSpan.FromMilliseconds(5));
        // Bounded, so that a forgotten gallery leaks half a gigabyte and no more.
        for (int visit = 0; visit < 30_000 && await timer.WaitForNextTickAsync(stopping); visit++)
        {
            await client.GetByteArrayAsync($"/albums/{visit % 50}", stopping);
            if (visit % 10 == 0) await client.GetByteArrayAsync($"/photos/{visit}", stopping);
        }
    }
}
