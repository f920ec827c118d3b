#include "runtimes/go/live/cpu_profiler_hold.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace longpole::go {
namespace {

// The service keeps every distinct stack until a profile ends.
constexpr Nanos kLongestProfile = 60 * kSecond;
constexpr Nanos kRetryAfter = 10 * kSecond;

}  // namespace

CpuProfilerHold::CpuProfilerHold(const PprofEndpoint& endpoint, Nanos longest, const StopFlag& stop)
    : done_(&stop),
      thread_([this, endpoint, longest] { hold(endpoint, std::min(longest, kLongestProfile)); }) {}

CpuProfilerHold::~CpuProfilerHold() {
  done_.raise();
  thread_.join();
}

void CpuProfilerHold::report(Warnings& warnings) {
  const std::scoped_lock lock(mutex_);
  if (!refusal_.empty()) warnings.add(Warning::cpu_profiler_unavailable, std::exchange(refusal_, {}));
}

void CpuProfilerHold::hold(const PprofEndpoint& endpoint, Nanos length) {
  // This page takes whole seconds only.
  const Url page = endpoint.page("profile", fmt::format("seconds={}", std::max<Nanos>(1, length / kSecond)));
  while (!done_.raised()) {
    Nanos next = monotonic_now() + kSecond / 2;
    try {
      get_page(page, endpoint.http, 2 * kLongestProfile, [this] { return done_.raised(); });
    } catch (const Refusal& refusal) {
      const std::scoped_lock lock(mutex_);
      refusal_ = refusal.what();
      next = monotonic_now() + kRetryAfter;
    } catch (const std::exception&) {
      // The request was cancelled, or the service is gone, which the trace stream reports.
    }
    while (!done_.raised() && monotonic_now() < next)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace longpole::go
