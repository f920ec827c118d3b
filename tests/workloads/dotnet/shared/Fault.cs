namespace Workloads;

// When the planted cause strikes.
static class Fault
{
    // Well above what a busy machine adds by itself.
    public const int Milliseconds = 80;

    // Without one, it strikes like clockwork.
    static readonly int Seed = int.Parse(Environment.GetEnvironmentVariable("SEED") ?? "0");

    public static bool IsPlanted { get; set; }

    // Which of each `count` requests in a row this is. The seed turns each such run by an amount of its own.
    public static int PlaceOf(int id, int count)
    {
        ulong turn = (ulong)Seed * 0x9E3779B97F4A7C15 * (ulong)(id / count + 1);
        return (int)(((ulong)id + ((turn ^ (turn >> 29)) * 0xBF58476D1CE4E5B9 >> 40)) % (ulong)count);
    }

    public static bool Strikes(int id, int oneIn = 25, int place = 0) => IsPlanted && PlaceOf(id, oneIn) == place;

    public static int Delay(int id, int otherwise = 1) => Strikes(id) ? Milliseconds : otherwise;

    // Runs a job about twice a second, unless the cause has been removed.
    public static void NowAndThen(Action job)
    {
        if (!IsPlanted) return;
        var random = new Random(Seed);
        new Thread(() =>
        {
            while (true)
            {
                Thread.Sleep(Seed == 0 ? 500 : random.Next(350, 650));
                job();
            }
        })
        { IsBackground = true }.Start();
    }
}

// Every request spends most of its time here, slow or not.
static class Decoy
{
    public static async Task LoadProfileAsync() => await Task.Delay(8);
}
