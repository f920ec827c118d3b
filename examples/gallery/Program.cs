// A photo gallery with three memory faults to find. Start it, then: longpole memory PID --leaks
//
//   gallery [--urls http://127.0.0.1:5080]
//
// It sends itself a steady stream of visitors, so nothing else is needed.
using Gallery;

WebApplicationBuilder builder = WebApplication.CreateSlimBuilder(args);
builder.Logging.SetMinimumLevel(LogLevel.Warning);
builder.WebHost.UseUrls(builder.Configuration["urls"] ?? "http://127.0.0.1:5080");
WebApplication app = builder.Build();

app.MapGet("/albums/{id}", async (int id) =>
{
    History.Remember(id);
    return await Albums.RenderAsync(id);
});
app.MapGet("/photos/{id}", (int id) => Results.Bytes(Photos.Thumbnail(id), "application/octet-stream"));

await app.StartAsync();
Console.WriteLine($"gallery is process {Environment.ProcessId}, on {app.Urls.First()}");
_ = Visitors.BrowseAsync(new Uri(app.Urls.First()), app.Lifetime.ApplicationStopping);
await app.WaitForShutdownAsync();
