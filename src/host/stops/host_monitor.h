// Gathers the kernel's evidence of one process, on a thread of its own, until it is destroyed. It only reads,
// so the process is never stopped.
#pragma once

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "host/stops/freeze_watch.h"
#include "host/stops/rivals.h"
#include "host/stops/thread_waits.h"
#include "host/stops/throttle_watch.h"

namespace longpole {

class HostMonitor {
 public:
  // Past this many stops, the shorter half are dropped.
  static constexpr std::size_t kMaxStops = 100'000;

  HostMonitor(Process process, bool wants_switches);
  HostMonitor(const HostMonitor&) = delete;
  HostMonitor& operator=(const HostMonitor&) = delete;
  ~HostMonitor();

  // From `since`, on the process's clock, up to now.
  HostEvidence evidence(Nanos since);
  // Forgets all but the last `length` of time.
  void keep_last(Nanos length);
  // How long the quota has stopped the process since the start.
  [[nodiscard]] Nanos throttled() const { return throttled_; }
  [[nodiscard]] bool sees_cgroup() const { return sees_cgroup_; }

 private:
  void run();
  void survey(Nanos now);
  ThreadWaits::Paging read_paging(const TaskStat& stat);
  void poll(bool is_urgent);

  void settle_waits(Nanos now);
  [[nodiscard]] bool filled_its_cpus(const Stop& wait) const;
  void add(Stop stop);

  const Process process_;
  const Nanos clock_shift_;  // From our monotonic clock to the process's.
  std::atomic<Nanos> throttled_ = 0;
  std::atomic<bool> sees_cgroup_ = false;

  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable ending_;
  bool is_ending_ = false;

  CounterFile stat_;
  CounterFile memory_pressure_;

  cpu_set_t cpus_{};
  bool shares_quota_ = false;  // We run in the service's container, or under its pod's limit.

  ThreadWaits threads_;
  ThrottleWatch throttle_;
  FreezeWatch freeze_;
  Rivals rivals_{process_};

  Nanos from_ = monotonic_now();
  Nanos polled_at_ = from_;
  Nanos threads_read_at_ = from_;
  Nanos next_poll_ = kForever;
  Nanos next_survey_ = 0;
  Nanos next_early_survey_ = 0;  // For when the number of threads has changed.
  TaskStat last_stat_{""};
  std::int64_t surveyed_threads_ = 0;
  Nanos memory_stalled_ = 0;
  std::int64_t faulting_ticks_ = 0;
  std::int64_t faulting_kernel_ticks_ = 0;

  std::deque<std::pair<Nanos, Nanos>> cpu_times_;  // Each reading's time, and the process's CPU time by then.
  std::vector<Stop> unsettled_;                    // Threads' waits, until their cause is known.
  std::deque<Stop> recent_throttles_;
  std::vector<Stop> stops_;

  std::thread thread_;
};

}  // namespace longpole
