using System.Collections.Concurrent;
using System.Runtime.CompilerServices;

namespace Gallery;

static class Albums
{
    // The fault: each += copies the whole page so far. This allocates the most, and keeps nothing.
    public static async Task<string> RenderAsync(int album)
    {
        await Task.Delay(1); // The database.
        string page = $"<h1>Album {album}</h1>";
        for (int photo = 0; photo < 120; photo++) page += $"<img src=\"/photos/{album * 1000 + photo}\">";
        return page;
    }
}

static class Photos
{
    // The fault: a new megabyte for every photo, which only a full collection can free.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static byte[] Thumbnail(int photo)
    {
        var pixels = new byte[1 << 20];
        Array.Fill(pixels, (byte)photo);
        return pixels[..2048];
    }
}

static class History
{
    static readonly ConcurrentQueue<Visit> Visits = new();

    sealed record Visit(int Album, DateTime Time, double[] Recommendations);

    // The fault: nothing is ever forgotten. This allocates little, and is the leak.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Remember(int album) => Visits.Enqueue(new Visit(album, DateTime.UtcNow, new double[2000]));
}
