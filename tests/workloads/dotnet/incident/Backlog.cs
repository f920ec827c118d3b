using System.Net.WebSockets;
using System.Runtime.CompilerServices;

namespace Incident;

// Routes whose requests get stuck, queue up, or stay open and are healthy.
static class Backlog
{
    static readonly object Accounts = new(), Journal = new();
    static readonly SemaphoreSlim Renderers = new(2);
    static readonly HttpClient Client = new();
    static readonly TaskCompletionSource News = new();
    static ulong checksum;

    public static void AddRoutes(WebApplication app)
    {
        app.UseWebSockets();
        app.MapGet("/transfer", PostTransfer);
        app.MapGet("/audit", AuditJournal);
        app.MapGet("/quote", async (string from) => await FetchQuoteAsync(from));
        app.MapGet("/preview", ServePreviewAsync);
        app.MapGet("/resize", ResizeImage);
        app.MapGet("/updates", AwaitNewsAsync);
        app.Map("/chat", ChatAsync);
    }

    // This and AuditJournal take the same locks in opposite order, and wait long enough to meet.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void PostTransfer()
    {
        lock (Accounts)
        {
            Thread.Sleep(2);
            lock (Journal) checksum++;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void AuditJournal()
    {
        lock (Journal)
        {
            Thread.Sleep(200);
            lock (Accounts) checksum++;
        }
    }

    static async Task<string> FetchQuoteAsync(string url) => await Client.GetStringAsync(url);

    static async Task ServePreviewAsync()
    {
        await Renderers.WaitAsync();
        try
        {
            await RenderPreviewAsync();
        }
        finally
        {
            Renderers.Release();
        }
    }

    static async Task RenderPreviewAsync() => await Task.Delay(40);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void ResizeImage(int rounds)
    {
        ulong sum = 0;
        for (int round = 0; round < rounds; round++) sum = sum * 31 + (ulong)round;
        checksum = sum;
    }

    static async Task AwaitNewsAsync(string wait) =>
        await Task.WhenAny(News.Task, Task.Delay(TimeSpan.FromSeconds(int.Parse(wait.TrimEnd('s')))));

    static async Task ChatAsync(HttpContext context)
    {
        using WebSocket socket = await context.WebSockets.AcceptWebSocketAsync();
        var buffer = new byte[256];
        while (socket.State == WebSocketState.Open) await socket.ReceiveAsync(buffer, context.RequestAborted);
    }
}
