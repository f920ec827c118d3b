using System.Runtime.CompilerServices;
using System.Text.Json;

namespace Web;

// The runtime keeps only the innermost 100 frames of a stack.
static class Depths
{
    public static async Task ServeRulesAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        await ApplyRuleAsync(id, 60);
    }

    static async Task ApplyRuleAsync(int id, int rulesLeft) =>
        await (rulesLeft == 0 ? LookUpTariffAsync(id) : ApplyRuleAsync(id, rulesLeft - 1));

    static async Task LookUpTariffAsync(int id) => await Task.Delay(Fault.Delay(id));

    sealed record Node(Node? Inner, double[]? Values);

    static readonly JsonSerializerOptions Options = new() { MaxDepth = 200 };
    static readonly Node Document = Enumerable.Range(0, 80).Aggregate(
        new Node(null, Enumerable.Range(1, 20_000).Select(each => 1.0 / each).ToArray()), (inner, _) => new Node(inner, null));

    // Here the frames that are kept are all the library's.
    public static async Task ServeDocumentAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        if (Fault.Strikes(id, oneIn: 50)) ExportDocument();
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void ExportDocument()
    {
        long until = Environment.TickCount64 + Fault.Milliseconds;
        while (Environment.TickCount64 < until) JsonSerializer.Serialize(Stream.Null, Document, Options);
    }
}
