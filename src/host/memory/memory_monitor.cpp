#include "host/memory/memory_monitor.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace longpole {
namespace {

constexpr Nanos kKernelPeriod = 100 * kMillisecond;
// A reading of the gauge is followed by a rest of at least this many times its length.
constexpr Nanos kRestsPerReading = 50;
constexpr Nanos kRestsInWatchSoFar = 6;
constexpr std::uint64_t kChangeWorthALook = 8'000'000;

}  // namespace

MemoryMonitor::MemoryMonitor(const std::optional<Process>& process, MemoryGauge gauge)
    : gauge_(std::move(gauge)) {
  if (process) {
    limit_ = resident_.emplace(*process).limit();
    kernel_thread_ = std::thread([this] { follow_kernel(); });
  }
  gauge_thread_ = std::thread([this] { follow_gauge(); });
}

MemoryMonitor::~MemoryMonitor() {
  stop();
}

void MemoryMonitor::stop() {
  {
    const std::scoped_lock lock(rest_mutex_);
    stop_.raise();
  }
  stopped_.notify_all();
  for (std::thread* thread : {&kernel_thread_, &gauge_thread_}) {
    if (thread->joinable()) thread->join();
  }
}

ProcessEvidence MemoryMonitor::take_new() {
  return new_.with([](ProcessEvidence& fresh) { return std::exchange(fresh, {}); });
}

ProcessReading MemoryMonitor::read_kernel() {
  ProcessReading reading{.time = wall_now(), .limit = limit_, .live = live_};
  if (resident_) resident_->read(reading);
  rss_ = reading.rss();
  threads_ = reading.threads;
  return reading;
}

void MemoryMonitor::read_gauge() {
  read_gauge(kNeverStop);
}

void MemoryMonitor::read_gauge(const StopFlag& stop) {
  const std::scoped_lock lock(gauge_mutex_);
  if (resident_) limit_ = resident_->limit();
  if (!gauge_.read) return;
  ProcessEvidence more{{read_kernel()}};
  ProcessReading& reading = more.readings.front();
  gauge_.read(reading, more.dumps, stop);
  // The kernel is asked again, since the two sets of figures are subtracted from each other.
  if (resident_) resident_->read(reading);
  // The mappings are listed once at first, and again only when their pages have grown.
  if (resident_ && (first_mapped_ == 0 || reading.files + reading.shared > first_mapped_ + kChangeWorthALook))
    reading.growing_file = resident_->find_growing_file();
  if (first_mapped_ == 0) first_mapped_ = reading.files + reading.shared;
  reading.time = wall_now();
  runtime_bytes_ = reading.runtime_bytes();
  rss_at_gauge_ = reading.rss();
  if (reading.heap == 0 || (resident_ && reading.rss() == 0)) more.readings.clear();
  add(more);
}

void MemoryMonitor::add(const ProcessEvidence& more) {
  for (Guarded<ProcessEvidence>* kept : {&all_, &new_})
    kept->with([&](ProcessEvidence& evidence) { evidence.add(more); });
}

void MemoryMonitor::follow_kernel() {
  do {
    const ProcessReading reading = read_kernel();
    // Its id may go to another process.
    if (reading.rss() == 0) return;
    add({{reading}});
  } while (rest_for(kKernelPeriod));
}

void MemoryMonitor::follow_gauge() {
  const Nanos began = monotonic_now();
  Nanos rest = 0;
  do {
    const Nanos asked = monotonic_now();
    read_gauge(stop_);
    const Nanos usual =
        std::clamp((asked - began) / kRestsInWatchSoFar, gauge_.shortest_rest, gauge_.longest_rest);
    // A slow answer may be the network's doing, and a short watch still needs a few readings.
    const Nanos earned =
        std::min(kRestsPerReading * (monotonic_now() - asked), monotonic_now() - began + usual);
    rest = std::max(usual, earned);
  } while (rest_for(rest) && rest_while_level(monotonic_now() - rest));
}

bool MemoryMonitor::rest_while_level(Nanos since) {
  const auto is_level = [this] {
    const auto [less, more] = std::minmax({rss_.load(), rss_at_gauge_.load()});
    return less > 0 && more - less < kChangeWorthALook;
  };
  while (is_level() && monotonic_now() - since < gauge_.longest_level_rest) {
    if (!rest_for(gauge_.shortest_rest)) return false;
  }
  return true;
}

bool MemoryMonitor::rest_for(Nanos time) {
  std::unique_lock lock(rest_mutex_);
  return !stopped_.wait_for(lock, std::chrono::nanoseconds(time), [this] { return stop_.raised(); });
}

}  // namespace longpole
