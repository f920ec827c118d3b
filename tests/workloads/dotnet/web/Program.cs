// An ASP.NET Core service whose slow requests have a known cause. shared/Service.cs says how to run it; its
// backend is the URL of a server that answers /?ms=N after that long.
namespace Web;

static class Program
{
    static void Main(string[] arguments)
    {
        var prepare = Service.Choose(arguments, Cases.ByName);
        var app = Service.NewBuilder().Build();
        app.UseWhen(context => context.Request.Path != "/busy", branch => branch.UseWebSockets().Use(Service.Meter));
        app.MapGet("/orders/{id}", prepare());
        app.MapGet("/busy", Busy.ServeAsync);
        app.MapGet("/files/{**path}", (string path) => path);
        app.MapGet("/events", Streams.SendEventsAsync);
        app.Map("/socket", Streams.ChatAsync);
        Service.Serve(app);
    }
}
