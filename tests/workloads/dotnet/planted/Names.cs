// Cases about finding a method's name.
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Planted;

// An async method of a generic class, that allocates after it resumes.
static class Awaiting
{
    public static void Step() => new Loader<int>().LoadAsync().Wait();

    class Loader<T>
    {
        public async Task LoadAsync()
        {
            await Task.Yield();
            for (int i = 0; i < 500; i++) Garbage.Last = new T[250];
        }
    }
}

// Code that first runs in the second phase: a method compiled then, and precompiled ones that raise no event.
static class Late
{
    static readonly byte[] Data = new byte[600];

    public static void Step()
    {
        if (Program.SecondPhase) Encode();
        else Thread.Sleep(5);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Encode()
    {
        for (int i = 0; i < 20; i++) Garbage.Last = BitConverter.ToString(Data);
    }
}

// Dynamic methods that are freed, so that the next takes the same address. Hot has 80% of the bytes.
static class Emitted
{
    static int steps;
    static Action current = Compile("Hot", 400);

    public static void Step()
    {
        if (++steps % 20 == 0)
        {
            current = steps % 40 == 0 ? Compile("Hot", 400) : Compile("Cold", 100);
        }
        current();
    }

    static Action Compile(string name, int kilobytes)
    {
        var method = new DynamicMethod(name, null, null, typeof(Emitted).Module);
        ILGenerator code = method.GetILGenerator();
        for (int i = 0; i < 50; i++)
        {
            code.Emit(OpCodes.Ldc_I4, kilobytes * 20 - Garbage.Header);
            code.Emit(OpCodes.Newarr, typeof(byte));
            code.Emit(OpCodes.Stsfld, typeof(Garbage).GetField(nameof(Garbage.Last))!);
        }
        code.Emit(OpCodes.Ret);
        return method.CreateDelegate<Action>();
    }
}
