using System.Net.WebSockets;

namespace Web;

// Responses that last for as long as they have something to say.
static class Streams
{
    const int Messages = 10;
    const int MillisecondsApart = 30;

    // The client may leave first, which ends this with an exception.
    public static async Task SendEventsAsync(HttpContext context)
    {
        context.Response.ContentType = "text/event-stream; charset=utf-8";
        for (int number = 0; number < Messages; number++)
        {
            await context.Response.WriteAsync($"data: {number}\n\n");
            await Task.Delay(MillisecondsApart, context.RequestAborted);
        }
    }

    public static async Task ChatAsync(HttpContext context)
    {
        using WebSocket socket = await context.WebSockets.AcceptWebSocketAsync();
        for (int number = 0; number < Messages; number++)
        {
            await socket.SendAsync("news"u8.ToArray(), WebSocketMessageType.Text, true, default);
            await Task.Delay(MillisecondsApart);
        }
    }
}
