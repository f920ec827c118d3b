#include "recorder/server/metrics_feed.h"

#include <algorithm>
#include <utility>

namespace longpole {

RequestMeter& MetricsFeed::begin_connection() {
  schedule_ = {};
  meter_.take_earliest_start();
  return meter_;
}

void MetricsFeed::follow(Connection& connection, const HostRing& host, const MemoryHistory& memory,
                         bool has_ended) {
  status_.ring_bytes = ring_.bytes();
  status_.events_lost += connection.take_lost_events();
  const Pieces held = ring_.pieces();
  const Nanos reviewed = schedule_.reviewed_until();
  if (held.empty() || held.back()->until <= reviewed || !connection.is_attached()) return;
  if (!has_ended && (!schedule_.is_due(held) || reviewer_.has_waiting(review_))) return;

  RingSnapshot ring_snapshot = connection.snapshot_ring(reviewed);
  if (ring_snapshot.pieces.empty()) return;
  ring_snapshot.host = host.snapshot();
  ring_snapshot.process = memory.feed(false);
  status_.unreviewed_time += schedule_.choose(ring_snapshot.pieces, meter_.take_earliest_start());
  const auto repeated = static_cast<std::size_t>(std::ranges::count_if(
      ring_snapshot.pieces, [&](const auto& piece) { return piece->until <= reviewed; }));
  reviewer_.submit({review_, status_.name, std::move(ring_snapshot), repeated});
}

}  // namespace longpole
