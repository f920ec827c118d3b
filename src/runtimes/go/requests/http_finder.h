// Finds net/http and gRPC requests in a trace with no annotation, from where each event's stack is in the
// server.
//
// HTTP/1: a connection's goroutine goes round reading, handling and finishing. A request starts when the
// last wait for its headers ends, and ends at the first event of finishing.
// HTTP/2: a request is one goroutine, from its creation to the first event of finishing.
// gRPC: a call is one goroutine too, or a worker's time between two waits for a call.
#pragma once

#include <optional>

#include "base/inline.h"
#include "runtimes/go/requests/task_finder.h"

namespace longpole::go {

class HttpFinder {
 public:
  using Goroutine = TracedGoroutine;

  // With `reports` false it still follows each connection, since tasks need to know
  // about streams and captures.
  HttpFinder(StackTraitsTable& traits, Streams& streams, TaskFinder& tasks, ServedRequests& served,
             EndpointTable& endpoints, RequestOutlet& outlet, ClockGuard& clock, bool reports)
      : stacks_(traits.stacks()),
        traits_(traits),
        streams_(streams),
        tasks_(tasks),
        served_(served),
        endpoints_(endpoints),
        outlet_(outlet),
        clock_(clock),
        reports_(reports) {}

  // When the trace started, or resumed after a gap.
  void set_epoch(Nanos epoch) { epoch_ = epoch; }

  // `self` has just closed a span at `stack`, which is in some HttpStep. `by_chance` means that a sample, a
  // preemption or the collector caught it there.
  void saw(Goroutine& self, Nanos now, StackId stack, bool by_chance);

  LONGPOLE_INLINE void created(Goroutine& child, Nanos now, StackId entry) {
    if (!traits_.of(entry).is_http2_stream) return;
    begin_handling(child.http, now);
    child.http.is_http2 = true;
  }

  // A connection may be closed with no event of finishing, as after a panic.
  LONGPOLE_INLINE void exited(Goroutine& self, Nanos now) {
    if (self.http.is_in_request()) finish(self, now);
  }

  // The request that the goroutine is handling, as if it ended now.
  [[nodiscard]] ServedRequest so_far(const Goroutine& goroutine, Nanos now, bool is_unfinished) const;
  // The same for a request that has come in, but whose goroutine has yet to get a CPU. Empty for any other.
  [[nodiscard]] std::optional<ServedRequest> queued(const Goroutine& goroutine, Nanos now) const;
  static void begin_handling(HttpProgress& progress, Nanos start);
  void begin_earlier(HttpProgress& progress, Nanos known_since = 0) const;
  void finish(Goroutine& self, Nanos end);

  // How far back a request on this goroutine may turn out to reach; kForever if there is none.
  static Nanos earliest_start(const Goroutine& goroutine);

 private:
  void handle(Goroutine& self, Nanos now, StackId stack, bool by_chance);
  void name(HttpProgress& progress, StackId stack, bool by_chance);
  void begin_unseen(Goroutine& self, const StackTraits& traits) const;
  [[nodiscard]] bool is_in_passing(StackId stack) const;
  void report(Goroutine& self, Nanos end);
  void finish_quietly(Goroutine& self);

  const StackTable& stacks_;
  StackTraitsTable& traits_;
  Streams& streams_;
  TaskFinder& tasks_;
  ServedRequests& served_;
  EndpointTable& endpoints_;
  RequestOutlet& outlet_;
  ClockGuard& clock_;
  bool reports_;
  Nanos epoch_ = 0;
};

}  // namespace longpole::go
