// The job of `longpole watch --allocations off`, done with TraceEvent's TraceLog: print each collection
// with the stack that set it off, and rank those stacks at the end.
//
//   tracelog_watch PID SECONDS
using System.Diagnostics.Tracing;
using Microsoft.Diagnostics.NETCore.Client;
using Microsoft.Diagnostics.Tracing.Etlx;
using Microsoft.Diagnostics.Tracing.Parsers;

var client = new DiagnosticsClient(int.Parse(args[0]));
// The informational level is the cheapest that has trigger stacks. It misses code compiled after the attach,
// which longpole does follow.
var provider = new EventPipeProvider(ClrTraceEventParser.ProviderName, EventLevel.Informational,
    (long)(ClrTraceEventParser.Keywords.GC | ClrTraceEventParser.Keywords.Jit | ClrTraceEventParser.Keywords.Loader));
using EventPipeSession session = client.StartEventPipeSession(provider, requestRundown: false, circularBufferMB: 16);
using TraceLogEventSource source = TraceLog.CreateFromEventPipeSession(session, TraceLog.EventPipeRundownConfiguration.Enable(client));

var counts = new Dictionary<string, long>();
string stack = "", collection = "";
double suspendedAt = 0;
long heapBytes = 0;
source.Clr.GCSuspendEEStart += suspend => suspendedAt = suspend.TimeStampRelativeMSec;
source.Clr.GCTriggered += trigger =>
{
    var names = new List<string>();
    for (TraceCallStack? frame = trigger.CallStack(); frame != null; frame = frame.Caller)
    {
        names.Add(frame.CodeAddress.FullMethodName);
    }
    stack = string.Join(" < ", names);
    counts[stack] = counts.GetValueOrDefault(stack) + 1;
};
source.Clr.GCStart += start => collection = $"{start.TimeStamp:O} {start.Reason} {start.Depth}";
source.Clr.GCHeapStats += stats => heapBytes = stats.TotalHeapSize;
source.Clr.GCRestartEEStop += restart =>
{
    if (collection != "") Console.WriteLine($"{collection} {heapBytes} {restart.TimeStampRelativeMSec - suspendedAt:F3} {stack}");
    collection = "";
};

using var timer = new Timer(_ => session.Stop(), null, TimeSpan.FromSeconds(double.Parse(args[1])), Timeout.InfiniteTimeSpan);
source.Process();
foreach (var (frames, count) in counts.OrderByDescending(entry => entry.Value)) Console.WriteLine($"{count} {frames}");
if (!counts.Keys.Any(frames => frames.Contains('.'))) throw new InvalidDataException("no stack was named");
