#include "runtimes/dotnet/live/recorder/first_sightings.h"

#include <algorithm>
#include <utility>

namespace longpole::dotnet {
namespace {

constexpr Nanos kSamplingAfterSurge = 500 * kMillisecond;
// A thread that is still held this long after a surge is not computing, so the kernel's samples will not show
// it.
constexpr Nanos kSurgeIsOverAfter = 200 * kMillisecond;
constexpr Nanos kSurgeSamplePeriod = 5 * kMillisecond;
// The sampler's session ends unless it is renewed this often, so that it stops if we get stuck.
constexpr Nanos kSamplerLease = 150 * kMillisecond;

}  // namespace

void FirstSightings::settle_credit(bool is_wanted) {
  const Nanos now = sessions_.now();
  const Nanos spent = sessions_.merger().usage().burst_cpu;
  const Nanos cost = spent - std::exchange(spent_, spent);
  const auto earned =
      static_cast<Nanos>(kMostShare * static_cast<double>(now - std::exchange(settled_at_, now)));
  credit_ = std::min(credit_ + earned, kMostCredit) - (is_wanted ? cost : 0);
}

void FirstSightings::steer(bool is_wanted, bool has_held_thread) {
  settle_credit(is_wanted);
  const Nanos now = sessions_.now();
  // A burst starts only if it can last a while, and our own rundown is both a surge and a hold.
  const bool is_on = threads_.is_sampling() || flows_.is_sampler_on();
  const bool may_sample = is_wanted && credit_ > (is_on ? 0 : kMostCredit / 4) && !sessions_.is_stalling();

  if (surges_.is_surging(now, [this] { return sessions_.transport().cpu_time(); }) && may_sample) {
    surged_at_ = now;
    threads_.start_sampling(kSurgeSamplePeriod);
    threads_.warn_of_refusal(warnings_);
  }
  if (threads_.is_sampling() && now >= surged_at_ + kSamplingAfterSurge) threads_.stop_sampling();
  const bool kernel_may_see_it = threads_.is_sampling() && now < surged_at_ + kSurgeIsOverAfter;
  if (has_held_thread && may_sample && !kernel_may_see_it) flows_.sample_for(kSamplerLease);
}

}  // namespace longpole::dotnet
