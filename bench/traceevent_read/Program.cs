// The least that any analysis built on TraceEvent must do: visit each event of a .nettrace.
using Microsoft.Diagnostics.Tracing;

long events = 0;
using var source = new EventPipeEventSource(args[0]);
source.AllEvents += _ => events++;
source.Process();
Console.WriteLine(events);
