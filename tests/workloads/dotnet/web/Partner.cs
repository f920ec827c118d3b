using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;

namespace Web;

// A dependency whose TLS handshake is slow, and which closes each connection after one call.
static class Partner
{
    public static Cases.Handler Start()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        var certificate = new CertificateRequest("CN=partner", ECDsa.Create(), HashAlgorithmName.SHA256)
            .CreateSelfSigned(DateTimeOffset.Now.AddDays(-1), DateTimeOffset.Now.AddDays(1));
        _ = Task.Run(async () =>
        {
            while (true) _ = AnswerAsync(await listener.AcceptSocketAsync(), certificate);
        });

        var handler = new SocketsHttpHandler { UseProxy = false };
        handler.SslOptions.RemoteCertificateValidationCallback = (_, shown, _, _) => certificate.Equals(shown);
        var partner = new Upstream(handler, $"https://{listener.LocalEndpoint}");
        return async id =>
        {
            await Decoy.LoadProfileAsync();
            await Upstream.Shared.GetAsync(1);
            if (Fault.Strikes(id, oneIn: 50)) await CheckCreditAsync(partner);
        };
    }

    static async Task CheckCreditAsync(Upstream partner) => await partner.GetAsync(0);

    static async Task AnswerAsync(Socket socket, X509Certificate2 certificate)
    {
        await Task.Delay(Fault.Milliseconds);
        await using var stream = new SslStream(new NetworkStream(socket, ownsSocket: true));
        await stream.AuthenticateAsServerAsync(certificate);
        _ = await stream.ReadAsync(new byte[1024]);
        await stream.WriteAsync("HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n"u8.ToArray());
    }
}
