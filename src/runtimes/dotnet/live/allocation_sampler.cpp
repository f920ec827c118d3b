#include "runtimes/dotnet/live/allocation_sampler.h"

#include <algorithm>

#include "runtimes/dotnet/live/sessions/memory_sessions.h"

namespace longpole::dotnet {
namespace {

// Continuous sampling stops unless it is renewed this often, so that it ends if our output blocks.
constexpr Nanos kSamplingLease = kSecond;
constexpr Nanos kLookPeriod = 50 * kMillisecond;
// Memory counts as rising for this long after it was last seen to.
constexpr Nanos kRiseLasts = 300 * kMillisecond;

}  // namespace

void AllocationSampler::steer(const Signs& signs) {
  const Nanos now = sessions_.now();
  if (now >= next_look_) {
    next_look_ = now + kLookPeriod;
    const bool is_rss_rising = rss_.is_rising(now, sessions_.transport().process().resident_bytes());
    if ((signs.heap_bytes > 0 && heap_.is_rising(now, signs.heap_bytes)) || is_rss_rising) rose_at_ = now;
  }
  const bool is_rising = now - kRiseLasts < rose_at_;
  if (burst_ != SessionId::none) {
    is_ending_ = is_ending_ || budget_.is_overspent(now) || (!is_regular_ && !is_rising);
    if (is_ending_ || is_unbroken_) sessions_.stop_in(burst_, is_ending_ ? 0 : kSamplingLease);
    return;
  }
  const bool is_due = is_regular_ && now >= budget_.next_start();
  const bool is_wanted_early = (is_rising || signs.has_mix_changed) && budget_.allows_early_start(now);
  if ((is_due || is_wanted_early) && !is_runtime_busy() && sessions_.may_start_extras()) start(now);
}

void AllocationSampler::start(Nanos now) {
  const SamplingBudget::Burst burst = budget_.start(now);
  is_unbroken_ = burst.length == kForever;
  is_ending_ = false;
  burst_ = sessions_.start(samples_session(sessions_.version()), SessionSet::Content::samples, burst.length);
  if (is_unbroken_) sessions_.stop_in(burst_, kSamplingLease);
}

void AllocationSampler::on_ended(const SessionSet::Ended& ended) {
  if (ended.session != burst_) return;
  burst_ = SessionId::none;
  mark_end(ended.time_on);
  const bool needs_reset = budget_.end(sessions_.now(), ended.time_on) || !is_regular_;
  if (needs_reset && ended.was_stopped && !is_retired_)
    reset_ = sessions_.start(reset_session(), SessionSet::Content::nothing, 0);
}

void AllocationSampler::retire() {
  is_retired_ = true;
  // A saved file goes on for a moment after the watch, and its last gap must end where the live one does.
  if (is_regular_ && burst_ == SessionId::none && budget_.time_on() > 0) mark_end(0);
}

void AllocationSampler::mark_end(Nanos time_on) {
  SessionMerger& merger = sessions_.merger();
  merger.add({MarkKind::burst_end, merger.ticks_at(sessions_.now()),
              ByteWriter().fixed<Nanos>(time_on).fixed<bool>(is_regular_ && !is_retired_)});
}

Nanos AllocationSampler::next_due() const {
  const bool awaits_burst = is_regular_ && burst_ == SessionId::none && !is_runtime_busy();
  return awaits_burst ? std::max(budget_.next_start(), sessions_.extras_from()) : kForever;
}

}  // namespace longpole::dotnet
