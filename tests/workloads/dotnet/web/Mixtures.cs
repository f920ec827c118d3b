using System.Runtime.CompilerServices;

namespace Web;

static class Mixtures
{
    // The causes strike the same requests, so that their shares are known: 5/8 and 3/8.
    public static async Task ServeTwoAsync(int id)
    {
        await Downstream.FetchBannerAsync();
        if (!Fault.Strikes(id)) return;
        await CheckFraudAsync(50);
        await Downstream.FetchInvoiceAsync(30);
    }

    // 1/2, 3/10 and 1/5.
    public static async Task ServeThreeAsync(int id)
    {
        await Downstream.FetchBannerAsync();
        if (!Fault.Strikes(id)) return;
        await CheckFraudAsync(50);
        await Downstream.FetchInvoiceAsync(30);
        SignReceipt();
    }

    public static async Task ServeRareAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        if (Fault.Strikes(id, oneIn: 100)) await CheckFraudAsync(Fault.Milliseconds);
    }

    // Two in five miss the cache, which is normal. The cause strikes hits and misses alike.
    public static async Task ServeCachedAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        if (id % 5 < 2) await FillCacheAsync();
        if (Fault.Strikes(id)) await CheckFraudAsync(Fault.Milliseconds);
    }

    static async Task CheckFraudAsync(int milliseconds) => await Task.Delay(milliseconds);

    static async Task FillCacheAsync() => await Task.Delay(25);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void SignReceipt() => Work.Spin(20);
}
