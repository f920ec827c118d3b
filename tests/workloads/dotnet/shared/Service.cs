// What the ASP.NET Core workloads share.
//
//   PROGRAM CASE planted|removed [BACKEND]
//
// SEED picks the slow requests, and PROTOCOL is http (the default), https, h2 or h2c. A program prints its URL
// and certificate as JSON, then obeys lines on standard input until that closes:
//
//   served    print when up to 1,000 more requests began and ended, in nanoseconds of the monotonic clock
//   compiled  print how many methods have been compiled
//   sources   print the event sources that are enabled
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Net;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text.Json;
using Microsoft.AspNetCore.Server.Kestrel.Core;

namespace Workloads;

static class Service
{
    static readonly ConcurrentQueue<long[]> Served = new();
    static readonly string Protocol = Environment.GetEnvironmentVariable("PROTOCOL") ?? "http";
    static readonly X509Certificate2? Certificate = Protocol is "https" or "h2" ? NewCertificate() : null;

    public static string Backend { get; private set; } = "";

    // Exits unless the arguments name one of the cases.
    public static T Choose<T>(string[] arguments, Dictionary<string, T> cases)
    {
        if (arguments.Length < 2 || !cases.ContainsKey(arguments[0]))
        {
            Console.Error.WriteLine($"arguments: {string.Join('|', cases.Keys)} planted|removed [BACKEND]");
            Environment.Exit(2);
        }
        Fault.IsPlanted = arguments[1] == "planted";
        Backend = arguments.ElementAtOrDefault(2) ?? "";
        return cases[arguments[0]];
    }

    public static WebApplicationBuilder NewBuilder()
    {
        var builder = WebApplication.CreateBuilder(new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory });
        builder.Logging.ClearProviders();
        builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, 0, listener =>
        {
            listener.Protocols = Protocol.StartsWith("h2") ? HttpProtocols.Http2 : HttpProtocols.Http1;
            if (Certificate != null) listener.UseHttps(Certificate);
        }));
        builder.Services.AddControllers();
        return builder;
    }

    public static void Serve(WebApplication app)
    {
        app.MapControllers();
        app.Start();
        Console.WriteLine(JsonSerializer.Serialize(new { url = app.Urls.First(), certificate = Certificate == null ? null : new string(PemEncoding.Write("CERTIFICATE", Certificate.RawData)) }));
        while (Console.ReadLine() is { } command)
        {
            if (command == "compiled")
            {
                Console.WriteLine(System.Runtime.JitInfo.GetCompiledMethodCount());
                continue;
            }
            if (command == "sources")
            {
                Console.WriteLine(string.Join(' ', EventSource.GetSources().Where(each => each.IsEnabled()).Select(each => each.Name)));
                continue;
            }
            var served = new List<long[]>();
            while (served.Count < 1000 && Served.TryDequeue(out var one)) served.Add(one);
            Console.WriteLine(JsonSerializer.Serialize(served));
        }
    }

    public static async Task Meter(HttpContext context, RequestDelegate next)
    {
        long start = Stopwatch.GetTimestamp();
        await next(context);
        Served.Enqueue([start, Stopwatch.GetTimestamp()]);
    }

    static X509Certificate2 NewCertificate()
    {
        var request = new CertificateRequest("CN=workload", ECDsa.Create(ECCurve.NamedCurves.nistP256), HashAlgorithmName.SHA256);
        var names = new SubjectAlternativeNameBuilder();
        names.AddIpAddress(IPAddress.Loopback);
        request.CertificateExtensions.Add(names.Build());
        return request.CreateSelfSigned(DateTimeOffset.UtcNow.AddHours(-1), DateTimeOffset.UtcNow.AddHours(1));
    }
}
