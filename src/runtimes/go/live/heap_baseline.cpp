#include "runtimes/go/live/heap_baseline.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

#include "runtimes/go/live/answers.h"
#include "runtimes/go/live/heap_profile_window.h"

namespace longpole::go {
namespace {

// Each profile makes the service allocate about a megabyte, so few are asked for.
constexpr Nanos kFirstBaselineRest = kSecond;
constexpr Nanos kLongestBaselineRest = 30 * kSecond;
constexpr Nanos kBaselineTimeout = 10 * kSecond;

std::int64_t allocated_in(const pprof::Profile& profile) {
  const std::optional<std::size_t> type = profile.find_sample_type("alloc_space");
  std::int64_t bytes = 0;
  for (const pprof::Profile::Sample& sample : profile.samples) bytes += type ? sample.values[*type] : 0;
  return bytes;
}

}  // namespace

HeapBaseline::HeapBaseline(const PprofEndpoint& endpoint, const StopFlag& stop)
    : stop_(&stop), thread_([this, endpoint] { catch_up(endpoint); }) {}

HeapBaseline::~HeapBaseline() {
  stop_.raise();
  thread_.join();
}

void HeapBaseline::catch_up(const PprofEndpoint& endpoint) {
  std::optional<std::int64_t> allocated;
  int advances = 0;
  for (Nanos rest = kFirstBaselineRest; !stop_.raised(); rest = std::min(2 * rest, kLongestBaselineRest)) {
    try {
      Reading reading{fetch_pprof(endpoint, "heap", "", kBaselineTimeout, stop_).profile, monotonic_now()};
      const std::optional<std::int64_t> before = std::exchange(allocated, allocated_in(reading.profile));
      if (before && before != allocated && ++advances == HeapProfileWindow::kAdvancesToCatchUp) {
        reading_.with([&](auto& kept) { kept = std::make_shared<const Reading>(std::move(reading)); });
        return;
      }
    } catch (const std::exception&) {
      // Without a baseline, a snapshot's answer comes from its collections, and says so.
    }
    for (const Nanos until = monotonic_now() + rest; !stop_.raised() && monotonic_now() < until;)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace longpole::go
