// Finds net/http and gRPC requests in a trace with no annotation, from where each event's stack is in the
// server.
//
// HTTP/1: a connection's goroutine goes round reading, handling and finishing. A request starts when the
// last wait for its headers ends, and ends at the first event of finishing.
// HTTP/2: a request is one goroutine, from its creation to the first event of finishing.
// gRPC: a call is one goroutine too, or a worker's time between two waits for a call.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>

#include "base/inline.h"
#include "runtimes/go/requests/clock_guard.h"
#include "runtimes/go/requests/endpoint_table.h"
#include "runtimes/go/requests/request_outlet.h"
#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/walk/traced_goroutine.h"

namespace longpole::go {

class HttpFinder {
 public:
  using Goroutine = TracedGoroutine;

  // With `reports` false it still follows each connection, since tasks need to know
  // about streams and captures.
  HttpFinder(const StackTable& stacks, const StackTraitsTable& traits, EndpointTable& endpoints,
             RequestOutlet& outlet, ClockGuard& clock, bool reports)
      : stacks_(stacks),
        traits_(traits),
        endpoints_(endpoints),
        outlet_(outlet),
        clock_(clock),
        reports_(reports) {}

  // `self` has just closed a span at `stack`, which is in some HttpStep. `by_chance` means that a sample, a
  // preemption or the collector caught it there.
  void saw(Goroutine& self, Nanos now, StackId stack, bool by_chance);

  LONGPOLE_INLINE void created(Goroutine& child, Nanos now, StackId entry) {
    if (!traits_.of(entry).is_http2_stream) return;
    begin_handling(child.http, now);
    child.http.is_http2 = true;
  }

  LONGPOLE_INLINE void exited(Goroutine& self, Nanos now) {
    if (self.http.serving == Serving::unknown) return;
    if (self.http.is_http2) finish(self, now);
    abandon(self, now);
  }

  // The request that the goroutine is handling, as if it ended now.
  Request so_far(const Goroutine& goroutine, Nanos now);
  // Counts the goroutine's current request, if any, as partial or as a stream.
  void abandon(Goroutine& goroutine, Nanos now);
  static void begin_handling(HttpProgress& progress, Nanos start);
  void finish(Goroutine& self, Nanos end);

  // Whether the request has turned out to be a stream, which lasts as long as the client likes.
  static bool is_stream(const HttpProgress& progress, Nanos now);

  // The request that a goroutine or one of its ancestors is handling.
  static std::optional<RequestId> request_of(const Goroutine& goroutine);
  // How far back a request on this goroutine may turn out to reach; kForever if there is none.
  static Nanos earliest_start(const Goroutine& goroutine);

 private:
  void handle(Goroutine& self, Nanos now, StackId stack, bool by_chance);
  void name(HttpProgress& progress, StackId stack, bool by_chance) const;
  void finish_quietly(Goroutine& self);
  EndpointId endpoint_for(StackId handler);

  const StackTable& stacks_;
  const StackTraitsTable& traits_;
  EndpointTable& endpoints_;
  RequestOutlet& outlet_;
  ClockGuard& clock_;
  bool reports_;
  boost::unordered_flat_map<StackId, EndpointId> endpoint_by_handler_;
};

}  // namespace longpole::go
