#include "recorder/host_ring.h"

#include <utility>

namespace longpole {
namespace {

// They go into the snapshot's summary, which is passed on to others and should stay small.
constexpr std::size_t kMostStopsInASnapshot = 3000;
// A piece's own times are only about those of its events.
constexpr Nanos kMarginBeforeRing = 3 * kSecond;

}  // namespace

HostRing::HostRing(Target& target, const HostOptions& options, TargetStatus& status, Warnings& warnings)
    : status_(status), throttled_before_(status.throttled_time) {
  try {
    monitor_ = watch_host(target, options, warnings);
  } catch (const Error& error) {
    // The process that was named may have been replaced, and the trace is worth having without it.
    warnings.add(Warning::host_unseen, error.what());
  }
}

void HostRing::follow(const Ring& ring, Nanos now) {
  if (!monitor_) return;
  if (monitor_->sees_cgroup()) status_.has_host_evidence = true;
  status_.throttled_time = throttled_before_ + monitor_->throttled();
  if (now < next_trim_) return;
  next_trim_ = now + kSecond;
  if (const Pieces pieces = ring.pieces(); !pieces.empty())
    monitor_->keep_last(now - pieces.front()->from + kMarginBeforeRing);
}

HostFeed HostRing::snapshot() const {
  if (!monitor_) return {};
  HostEvidence evidence = monitor_->evidence(-kForever);
  keep_longest(evidence.stops, kMostStopsInASnapshot);
  return feed_of(std::move(evidence));
}

}  // namespace longpole
