#include "runtimes/dotnet/live/heap_graph_capture.h"

#include <algorithm>

#include "host/memory/resident_memory.h"
#include "runtimes/dotnet/live/heap_graph_cost.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"

namespace longpole::dotnet {
namespace {

// A buffer takes only what is written to it, so it can allow for an estimate that is far too low.
constexpr std::uint64_t kBufferPerEstimatedByte = 8;
constexpr Nanos kPauseBeyondEstimate = 10;

}  // namespace

void capture_heap_graph(SessionSet& sessions, const HeapGraphPass& pass, std::uint64_t live_bytes,
                        Nanos max_pause, const CaptureContext& context) {
  const Process& process = sessions.transport().process();
  const HeapGraphCost cost = estimate_heap_graph_cost(process, live_bytes);
  const std::uint64_t headroom = ResidentMemory(process).headroom();
  cost.check(sessions.transport().owner(), max_pause, headroom);
  context.announce(cost.in_words());

  sessions.merger().add({MarkKind::heap_graph, sessions.merger().ticks_at(sessions.now())});
  sessions.await_end(sessions.start(forget_types_session(), SessionSet::Content::nothing, 0));
  sessions.merger().release_all(sessions.now());
  // If it is too small, events are lost, which is better than the service being killed.
  const std::uint64_t buffer = std::min(kBufferPerEstimatedByte * cost.bytes, headroom / 4 * 3);
  const SessionId session = sessions.start(heap_graph_session(buffer, kPauseBeyondEstimate * cost.pause),
                                           SessionSet::Content::heap_graph);

  // With its last event lost, the walk is never seen to end, and only silence shows that it has.
  std::uint64_t bytes = 0;
  for (Nanos heard_at = kForever;
       sessions.is_running(session) && !pass.has_ended() && sessions.now() - kSecond < heard_at;) {
    sessions.pump();
    if (std::exchange(bytes, sessions.bytes()) != sessions.bytes() && sessions.has_begun(session))
      heard_at = sessions.now();
    if (context.stop.raised()) sessions.transport().give_up_in(session, 0);
  }
  const bool has_begun = sessions.has_begun(session);
  sessions.stop_all(sessions.now());
  if (context.stop.raised() && !pass.has_ended())
    throw Error("stopped before the heap graph had come", "Let it run to its end.");
  if (!has_begun && sessions.last_failure()) throw Error(sessions.last_failure().value());
}

}  // namespace longpole::dotnet
