// The work that a target's own thread does for the metrics: counting, and handing its ring over for review.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "recorder/host_ring.h"
#include "recorder/memory_history.h"
#include "recorder/server/request_meter.h"
#include "recorder/server/review_schedule.h"
#include "recorder/server/reviewer.h"
#include "runtimes/connection.h"

namespace longpole {

class MetricsFeed {
 public:
  MetricsFeed(TargetStatus& status, const Ring& ring, const TargetSettings& settings, Reviewer& reviewer)
      : status_(status),
        ring_(ring),
        reviewer_(reviewer),
        meter_(status),
        review_(std::make_shared<TargetReview>(status, settings)) {}

  // Returns the meter for the new connection's requests.
  RequestMeter& begin_connection();
  // Call after each Connection::pump().
  void follow(Connection& connection, const HostRing& host, const MemoryHistory& memory, bool has_ended);
  // The time from which the ring must keep its data, so that a late or delayed review misses nothing.
  [[nodiscard]] Nanos needed_from() const { return schedule_.needed_from(meter_.earliest_start()); }

 private:
  TargetStatus& status_;
  const Ring& ring_;
  Reviewer& reviewer_;
  RequestMeter meter_;
  ReviewSchedule schedule_;
  std::shared_ptr<TargetReview> review_;
};

}  // namespace longpole
