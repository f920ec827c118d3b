using System.Runtime.CompilerServices;

namespace Web;

static class Compute
{
    public static async Task ServeOrderAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        Validate();
        if (IsHeavy(id)) Reprice();
    }

    public static async Task ServeAvatarAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        await Task.Run(IsHeavy(id) ? Reprice : Validate);
    }

    // Rarer than the other causes, so that two seldom compete for the CPUs.
    static bool IsHeavy(int id) => Fault.Strikes(id, oneIn: 50);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Validate() => Work.Spin(0.3);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Reprice() => Work.Spin(Fault.Milliseconds);
}
