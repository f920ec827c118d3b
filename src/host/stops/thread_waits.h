// Follows a process's threads, for the times when they were ready but had no CPU, or waited for a page.
//
// A thread's schedstat gives the sum of its waits since the last reading. Its context switches, where the
// kernel allows them, place those waits exactly, except for the ones that follow a sleep.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/counter_file.h"
#include "host/perf_event.h"
#include "host/process.h"
#include "model/host_evidence.h"

namespace longpole {

class ThreadWaits {
 public:
  // Each takes two descriptors and 20 kB. Of more threads, only the busiest are followed, and by counters
  // alone.
  static constexpr std::size_t kMaxFollowed = 128;

  // What the whole process shows of paging since the last reading.
  struct Paging {
    bool has_faults = false;
    Nanos stalled = 0;        // By its cgroup's memory pressure.
    double kernel_share = 0;  // Of its CPU time, in all the intervals that had faults.
  };

  // `clock_shift` leads from the kernel's own monotonic clock to ours.
  ThreadWaits(const Process& process, bool wants_switches, Nanos clock_shift)
      : process_(process), wants_switches_(wants_switches), clock_shift_(clock_shift) {}

  // Looks for new threads. Call it before the first poll, and now and then.
  void survey(Nanos now);
  // Appends the stops since `from`, as preemption or paging. Returns the most that one thread has waited
  // meanwhile, unless the kernel keeps no such count.
  std::optional<Nanos> poll(Nanos from, Paging paging, std::vector<Stop>& stops);

  [[nodiscard]] std::vector<ThreadId> threads() const;
  // Some kernels and sandboxes keep no schedstat.
  [[nodiscard]] bool has_counters() const { return has_counters_; }
  // Whether context switches could be recorded throughout, from that time on.
  [[nodiscard]] bool has_switches_since(Nanos time) const {
    return wants_switches_ && switches_from_ <= time;
  }
  // Why some are missing from that time on. Empty if none are, beyond those that the budget leaves out.
  [[nodiscard]] std::string shortfall_since(Nanos time) const;

 private:
  struct Thread {
    ThreadId inner{};
    CounterFile counters;  // Open if it is followed.
    std::optional<PerfEvent> switches;
    Nanos ran = 0;
    Nanos waited = 0;
    std::int64_t faults = 0;
    Nanos ran_at_survey = 0;
    Nanos busy = 0;         // Its CPU time between the last two surveys.
    Nanos active_from = 0;  // The start of the latest interval in which it ran.
    Nanos active_ran = 0;
    std::optional<Nanos> preempted_at;
    Nanos placed = 0;  // The waiting that switches have shown, and the counter has yet to.
  };

  void follow(const std::string& id, Thread& thread, Nanos now);
  void give_up_switches(std::string why, Nanos now);
  void close_switches();
  void spend_credit();
  bool read_switches(Thread& thread, std::vector<Stop>& stops);
  void read_paging(const std::string& id, Thread& thread, Stop window, Paging paging,
                   std::vector<Stop>& stops) const;

  const Process& process_;
  bool wants_switches_;
  Nanos clock_shift_;
  std::map<std::string, Thread> threads_;  // By the id that we know it by.
  Nanos switches_from_ = -kForever;
  Nanos retry_at_ = 0;
  Nanos lost_at_ = -kForever;
  bool has_counters_ = false;
  double switch_credit_ = 0;
  Nanos credited_at_ = 0;
  bool is_resting_ = false;  // Switches are off until there is credit, and a wait to place.
  bool has_unplaced_wait_ = false;
  std::string shortfall_;  // Why switches were last given up.
};

}  // namespace longpole
