using System.Threading.Channels;

namespace Web;

// A queue worker, for --handler. Requests only put jobs on its queue.
static class Jobs
{
    static readonly Channel<int> Queue = Channel.CreateUnbounded<int>();

    public static Cases.Handler Start()
    {
        for (int worker = 0; worker < 8; worker++) Task.Run(WorkAsync);
        return id => Queue.Writer.WriteAsync(id).AsTask();
    }

    static async Task WorkAsync()
    {
        await foreach (int id in Queue.Reader.ReadAllAsync()) await ShipAsync(id);
    }

    static async Task ShipAsync(int id)
    {
        await Decoy.LoadProfileAsync();
        await BookCourierAsync(id);
    }

    static async Task BookCourierAsync(int id) => await Task.Delay(Fault.Delay(id));
}
