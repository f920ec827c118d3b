using System.Runtime.CompilerServices;
using Microsoft.AspNetCore.Mvc;

namespace Hoarder;

[ApiController]
public class OrdersController(Checkout checkout) : ControllerBase
{
    [HttpGet("/orders/{order:int}")]
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Show(int order) => checkout.Place(order);

    [HttpGet("/export")]
    public int Export() => Ledger.BuildExport();
}

public class Checkout(PriceFeed prices, AuditQueue audit, Catalog catalog)
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Place(int order)
    {
        switch (Program.Case)
        {
            case "cache": Quotes.Remember(order); break;
            case "event": new Basket(prices).Close(); break;
            case "channel": audit.Add(new AuditEntry(order, Codec.Encode(40_000))); break;
            case "stacks": Couriers.Dispatch(order); break;
            case "native": Thumbnails.Draw(); break;
            case "assemblies": Manifests.Write(order); break;
            case "finalizer": new Receipt().Print(); break;
            case "limit": catalog.Browse(); break;
            case "large-objects": RenderInvoice(); break;
        }
        return RenderPage();
    }

    // The decoy, which allocates the most in every case but one.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int RenderPage() => Enumerable.Range(0, 8).Sum(_ => Codec.Encode(20_000).Length);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int RenderInvoice() => Codec.Encode(Program.IsPlanted ? 2_000_000 : 20_000).Length;
}

// The shared helper, which is never the answer.
static class Codec
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static byte[] Encode(int size)
    {
        var bytes = new byte[size];
        Array.Fill(bytes, (byte)1);
        return bytes;
    }
}

static class Ledger
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int BuildExport()
    {
        var rows = new List<byte[]>();
        for (int batch = 0; batch < 40; batch++)
        {
            for (int row = 0; row < (Program.IsPlanted ? 100 : 1); row++) rows.Add(Codec.Encode(50_000));
            Thread.Sleep(20);
        }
        return rows.Count;
    }
}
