// Opens a .nettrace with TraceEvent, as PerfView does, and prints what that library finds in it as JSON.
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Etlx;
using Microsoft.Diagnostics.Tracing.Parsers.Clr;

long events = 0, collections = 0, frames = 0, namedFrames = 0;
using var source = new EventPipeEventSource(args[0]);
source.AllEvents += _ => events++;
source.Clr.GCStart += _ => collections++;
source.Process();

var triggers = new Dictionary<string, long>();
using var log = new TraceLog(TraceLog.CreateFromEventPipeDataFile(args[0], args[0] + ".etlx"));
foreach (GCTriggeredTraceData trigger in log.Events.ByEventType<GCTriggeredTraceData>())
{
    TraceCallStack? innermost = trigger.CallStack();
    string method = innermost?.CodeAddress.FullMethodName.Split('(')[0] ?? "";
    triggers[method] = triggers.GetValueOrDefault(method) + 1;
    for (TraceCallStack? frame = innermost; frame != null; frame = frame.Caller)
    {
        frames++;
        if (frame.CodeAddress.Method != null) namedFrames++;
    }
}
Console.WriteLine(JsonSerializer.Serialize(new { events, lost = source.EventsLost, collections, frames, namedFrames, triggers }));
