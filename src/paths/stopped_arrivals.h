// A request that reaches a stopped process waits in the kernel, where no trace sees it. This sink estimates
// that wait from the usual rate of requests, and puts it at the start of the path. It also adds the stops to
// timelines.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "model/forwarding_sink.h"
#include "paths/stops.h"

namespace longpole {

class StoppedArrivals final : public ForwardingSink {
 public:
  // Without `are_from_clients`, nothing is known to queue for the process, so nothing is estimated.
  StoppedArrivals(RequestSink& next, const Stops& stops, bool are_from_clients)
      : ForwardingSink(next), stops_(stops), are_from_clients_(are_from_clients) {}

  bool offer(const Request& request) override;
  bool offer_partial(const Request& request) override;
  RequestTimeline* wanted_timeline() override { return timeline_ = next().wanted_timeline(); }
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;

  // Call it at the end. `others` is how many arrivals the runtime has estimated itself, which may be the same
  // ones.
  void warn_of_estimates(Warnings& warnings, std::uint64_t others = 0) const;

 private:
  // The requests that have begun just after one stop.
  struct Crowd {
    Nanos spacing = 0;  // The usual time between requests.
    std::int64_t queued = 0;
    std::int64_t successors = 0;
  };

  Nanos estimate_wait(const Request& request, const Stop& stop);

  const Stops& stops_;
  bool are_from_clients_;
  std::map<Nanos, Crowd> crowds_;  // By the stop's end.
  std::deque<Nanos> ends_;         // Of the latest requests that ended just after a stop.
  Nanos first_start_ = kForever;
  Nanos last_end_ = 0;
  std::uint64_t offered_ = 0;
  std::uint64_t estimated_ = 0;

  // These describe the request that was last offered.
  Nanos unseen_ = 0;
  const Stop* stop_ = nullptr;
  RequestTimeline* timeline_ = nullptr;
};

}  // namespace longpole
