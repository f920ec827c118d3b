// Tells the sink of the requests that are still open: now and then if they are overdue, and where the trace
// ends.
#pragma once

#include <optional>
#include <vector>

#include "runtimes/go/requests/http_finder.h"
#include "runtimes/go/walk/span_recorder.h"

namespace longpole::go {

class OpenRequests {
 public:
  using Goroutine = TracedGoroutine;
  using Alive = GoroutineTable<Goroutine>;

  struct Parts {
    const StackTraitsTable& traits;
    SpanRecorder& spans;
    Streams& streams;
    TaskFinder& tasks;
    HttpFinder& http;
    ServedRequests& served;
    EndpointTable& endpoints;
    RequestOutlet& outlet;
    RequestSink& sink;
  };

  OpenRequests(const Parts& parts, bool reports_served) : parts_(parts), reports_served_(reports_served) {}

  // `epoch` is when the trace started, or resumed after a gap.
  void note_overdue(Alive& alive, Nanos epoch, Nanos now);
  // It also passes on the finished requests that were held back, since the open ones help to name them.
  void offer_unfinished(Alive& alive, Nanos epoch, Nanos now);

 private:
  [[nodiscard]] Link state_of(const Goroutine& goroutine) const;
  [[nodiscard]] bool is_idle(const Goroutine& goroutine) const;
  [[nodiscard]] Request with_state(Request request, const Goroutine* goroutine) const;
  [[nodiscard]] std::optional<ServedRequest> served_by(Goroutine& goroutine, Nanos now) const;
  [[nodiscard]] std::vector<Link> children_awaited_by(const Goroutine& goroutine, Nanos since) const;
  void add_to(Standstill& standstill, const Goroutine& goroutine, Nanos now) const;
  void offer(const Request& request, Goroutine* goroutine, Standstill& standstill);
  template <class Visit>
  void for_each_task(Alive& alive, Nanos epoch, Nanos now, Nanos least_age, Visit visit);

  Parts parts_;
  bool reports_served_;
};

}  // namespace longpole::go
