using System.Runtime.CompilerServices;

namespace Planted;

static class Garbage
{
    // What a byte array takes beyond its elements.
    public const int Header = 24;

    // Stores here keep the compiler from putting objects on the stack.
    public static object? Last;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Churn(int bytes)
    {
        for (; bytes > 0; bytes -= 128) Last = new byte[128 - Header];
    }
}
