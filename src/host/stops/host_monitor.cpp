#include "host/stops/host_monitor.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "host/cpu_meter.h"

namespace longpole {
namespace {

// It does not divide a quota's period, so successive readings fall at different places in it.
constexpr Nanos kTick = 19 * kMillisecond;
constexpr Nanos kLongestTick = 150 * kMillisecond;
// Readings and surveys are spaced by these multiples of their cost, which bounds our share of a core.
constexpr Nanos kRestPerReadingCost = 100;
constexpr Nanos kRestPerSurveyCost = 300;
constexpr Nanos kTimeBetweenSurveys = kSecond;
// The kernel adds to a running thread's CPU time at least this often.
constexpr Nanos kKernelTick = 10 * kMillisecond;
constexpr Nanos kTimeToWake = 5 * kMillisecond;
constexpr std::size_t kReadingsRemembered = 1000;

// A process that uses this share of its CPUs waits for its own threads, and its own code is the answer.
constexpr double kShareOfFullCpus = 0.7;

// What a time namespace adds to the kernel's monotonic clock.
Nanos clock_offset_of(const Process& process) {
  const std::string offsets = process.read("timens_offsets");
  return number_at(offsets, 1) * kSecond + number_at(offsets, 2);
}

Nanos own_clock_offset() {
  return clock_offset_of({ProcessId{::getpid()}});
}

Nanos stalled_in(const CounterFile& pressure) {
  return kMicrosecond * number_after(pressure.read(), "total=");
}

}  // namespace

HostMonitor::HostMonitor(Process process, bool wants_switches)
    : process_(std::move(process)),
      clock_shift_(clock_offset_of(process_) - own_clock_offset()),
      stat_(process_.path("stat")),
      threads_(process_, wants_switches, own_clock_offset()) {
  last_stat_ = TaskStat(stat_.read());
  survey(from_);
  polled_at_ = threads_read_at_ = monotonic_now();
  cpu_times_.emplace_back(polled_at_, cpu_time_of(process_));
  thread_ = std::thread([this] { run(); });
}

HostMonitor::~HostMonitor() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  ending_.notify_one();
  thread_.join();
}

void HostMonitor::run() {
  std::unique_lock lock(mutex_);

  for (Nanos cost = 0; !is_ending_;) {
    const Nanos began = own_thread_cpu_time();
    poll(false);
    const Nanos now = polled_at_;
    next_poll_ = std::min({now + std::clamp(kRestPerReadingCost * cost, kTick, kLongestTick),
                           throttle_.next_reading(now), freeze_.next_reading(now)});
    cost += (own_thread_cpu_time() - began - cost) / 16;
    if (now >= (last_stat_.threads == surveyed_threads_ ? next_survey_ : next_early_survey_)) survey(now);
    if (!throttle_.has_open_stop() && rivals_.is_due(now, !unsettled_.empty())) settle_waits(now);
    ending_.wait_for(lock, std::chrono::nanoseconds(next_poll_ - monotonic_now()),
                     [this] { return is_ending_; });
  }
}

void HostMonitor::survey(Nanos now) {
  const Nanos began = own_thread_cpu_time();
  surveyed_threads_ = last_stat_.threads;
  threads_.survey(now);
  const Cgroups cgroups(process_);
  // A process that has exited is in no cgroup, but what was seen of its own still holds.
  if (const auto folders = cgroups.folders("cpu"); !folders.empty()) {
    sees_cgroup_ = true;
    throttle_.follow(folders);
    shares_quota_ = std::ranges::any_of(
        Cgroups({ProcessId{::getpid()}}).folders("cpu"),
        [&](const auto& ours) { return quota_in(ours).time > 0 && std::ranges::count(folders, ours) > 0; });
  }
  cpus_ = cpus_allowed(process_);
  if (const auto folders = cgroups.folders("freezer"); !folders.empty()) freeze_.follow(folders.front());
  if (const auto folders = cgroups.folders("memory"); !folders.empty()) {
    memory_pressure_ = CounterFile(folders.front() / "memory.pressure");
    memory_stalled_ = stalled_in(memory_pressure_);
  }
  next_early_survey_ = now + kRestPerSurveyCost * (own_thread_cpu_time() - began);
  next_survey_ = std::max(next_early_survey_, now + kTimeBetweenSurveys);
}

ThreadWaits::Paging HostMonitor::read_paging(const TaskStat& stat) {
  const bool has_faults = stat.major_faults > last_stat_.major_faults;
  if (has_faults) {
    faulting_ticks_ += stat.cpu_ticks - last_stat_.cpu_ticks;
    faulting_kernel_ticks_ += stat.kernel_ticks - last_stat_.kernel_ticks;
  }
  const Nanos stalled = stalled_in(memory_pressure_);
  // The first few ticks say little, so the share starts from a half.
  return {has_faults, stalled - std::exchange(memory_stalled_, stalled),
          static_cast<double>(faulting_kernel_ticks_ + 1) / static_cast<double>(faulting_ticks_ + 2)};
}

void HostMonitor::poll(bool is_urgent) {
  const Nanos began = monotonic_now();
  const Nanos from = polled_at_;
  const Nanos cpu_time = cpu_time_of(process_);
  const Nanos cpu_used = cpu_time - cpu_times_.back().second;
  const TaskStat stat(stat_.read());
  const ThreadWaits::Paging paging = read_paging(stat);
  last_stat_ = stat;

  // A counter can move while the others are read. So an interval reaches from before one reading to after the
  // next.
  // A quota that stops us too hides its whole stop from us, but lets us go on just as that ends.
  const bool was_stopped_too = shares_quota_ && began - kTimeToWake > next_poll_;
  throttle_.read(was_stopped_too ? began - kTimeToWake : from);
  std::optional<Nanos> longest_wait;
  if (cpu_used != 0 || throttle_.has_open_stop()) {
    longest_wait = threads_.poll(std::max(threads_read_at_, from - kKernelTick), paging, unsettled_);
    threads_read_at_ = began;
  }
  const Nanos now = monotonic_now();
  polled_at_ = began;
  if (cpu_times_.size() == kReadingsRemembered) cpu_times_.pop_front();
  cpu_times_.emplace_back(now, cpu_time);

  if (const std::optional<Stop> stop = throttle_.take_stop(now, longest_wait, is_urgent)) {
    throttled_ += stop->length;
    if (recent_throttles_.size() == kReadingsRemembered) recent_throttles_.pop_front();
    recent_throttles_.push_back(*stop);
    add(*stop);
  }
  if (const std::optional<Stop> stop = freeze_.poll(from, now, stat.state, cpu_used != 0)) add(*stop);
}

void HostMonitor::settle_waits(Nanos now) {
  if (rivals_.is_due(now, !unsettled_.empty())) rivals_.scan(now, cpus_);
  for (Stop& wait : std::exchange(unsettled_, {})) {
    const auto throttle = std::ranges::partition_point(
        recent_throttles_, [&](const Stop& each) { return each.end <= wait.start; });
    if (wait.kind == Kind::paging) {
      add(std::move(wait));
    } else if (throttle != recent_throttles_.end() && throttle->earliest_end() <= wait.end + kMillisecond) {
      // A counted wait adds nothing to the stop of the whole process.
      wait.kind = Kind::throttled;
      if (wait.is_exact()) add(std::move(wait));
    } else if (!sees_cgroup_) {
      wait.kind = Kind::off_cpu;
      if (!filled_its_cpus(wait)) add(std::move(wait));
    } else if (!filled_its_cpus(wait)) {
      wait.rival = rivals_.behind(wait.length);
      add(std::move(wait));
    }
  }
}

bool HostMonitor::filled_its_cpus(const Stop& wait) const {
  const auto reading_from = [this](Nanos time) {
    return std::min(std::ranges::lower_bound(cpu_times_, time, {}, &std::pair<Nanos, Nanos>::first),
                    cpu_times_.end() - 1);
  };
  const auto first = std::max(reading_from(wait.start), cpu_times_.begin() + 1) - 1;
  const auto last = reading_from(wait.end);
  return last > first &&
         static_cast<double>(last->second - first->second) >=
             kShareOfFullCpus * CPU_COUNT(&cpus_) * static_cast<double>(last->first - first->first);
}

void HostMonitor::add(Stop stop) {
  if (stops_.size() == kMaxStops) keep_longest(stops_, kMaxStops / 2);
  stop.start += clock_shift_;
  stop.end += clock_shift_;
  stops_.push_back(std::move(stop));
}

HostEvidence HostMonitor::evidence(Nanos since) {
  const std::scoped_lock lock(mutex_);
  poll(true);
  settle_waits(polled_at_);
  const bool has_switches = threads_.has_counters() && threads_.has_switches_since(from_);
  const CpuQuota quota = throttle_.quota();
  HostEvidence evidence{.level = has_switches ? HostLevel::switches : HostLevel::counters,
                        .from = from_ + clock_shift_,
                        .until = cpu_times_.back().first + clock_shift_,
                        .sees_cgroup = sees_cgroup_,
                        .quota = quota.time,
                        .period = quota.period,
                        .shortfall = threads_.shortfall_since(from_),
                        .threads = threads_.threads()};
  if (!sees_cgroup_)
    evidence.shortfall =
        "its cgroup cannot be read, so a quota cannot be told from a busy host; run as the service's user";
  if (!threads_.has_counters()) {
    evidence.shortfall = "its threads' schedstat cannot be read, so a busy host does not show";
    if (!sees_cgroup_) evidence.level = HostLevel::none;
  }
  std::ranges::copy_if(stops_, std::back_inserter(evidence.stops),
                       [since](const Stop& each) { return each.end >= since; });
  return evidence;
}

void HostMonitor::keep_last(Nanos length) {
  const std::scoped_lock lock(mutex_);
  from_ = std::max(from_, polled_at_ - length);
  std::erase_if(stops_, [this](const Stop& each) { return each.end < from_ + clock_shift_; });
}

}  // namespace longpole
