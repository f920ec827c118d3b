namespace Web;

// The layers that every outgoing call passes through, fast or slow, as in a real service:
//
//   the case's method → Upstream.GetAsync → Retry.RunAsync → Upstream.SendAsync → HttpClient
sealed class Upstream(HttpMessageHandler handler, string? address = null)
{
    public static readonly Upstream Shared = new(new SocketsHttpHandler { UseProxy = false });

    readonly HttpClient client = new(handler);

    public async Task GetAsync(int milliseconds, int failures = 0, CancellationToken deadline = default) =>
        await Retry.RunAsync(async attempt => await SendAsync(milliseconds, deadline) && attempt >= failures);

    async Task<bool> SendAsync(int milliseconds, CancellationToken deadline)
    {
        using var response = await client.GetAsync($"{address ?? Service.Backend}/?ms={milliseconds}", deadline);
        return response.IsSuccessStatusCode;
    }
}

static class Retry
{
    public static async Task RunAsync(Func<int, Task<bool>> succeeds)
    {
        for (int attempt = 0; !await succeeds(attempt); attempt++) await Task.Delay(Fault.Milliseconds);
    }
}
