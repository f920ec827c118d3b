// Turns the counters of a process's CPU quotas into stops. The kernel adds to them only as a stop ends, and
// sums over all CPUs. But a stop ends as a period begins, and lasts as long as the thread that waited
// longest.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "host/cgroup.h"
#include "host/counter_file.h"
#include "model/host_evidence.h"

namespace longpole {

class ThrottleWatch {
 public:
  // Takes the process's own cgroup and its parents. Call it again now and then, since limits can change.
  void follow(std::span<const std::filesystem::path> folders);

  // Reads the counters, which were last read at `from`. `clock` gives the time once they have been read.
  void read(Nanos from, const std::function<Nanos()>& clock = monotonic_now);
  // Call it after each reading, with the most that any one thread has since been found to wait for a CPU. A
  // stop is complete only once its threads have had a CPU again, and is not returned before that unless
  // `is_urgent`.
  std::optional<Stop> take_stop(Nanos now, std::optional<Nanos> longest_wait, bool is_urgent);
  [[nodiscard]] bool has_open_stop() const { return noticed_at_.has_value(); }

  // When a reading would best show where periods begin. kForever if that is known well enough.
  [[nodiscard]] Nanos next_reading(Nanos now) const;
  // The one that has stopped the process most, or else the tightest.
  [[nodiscard]] CpuQuota quota() const;

 private:
  struct Window {
    Nanos from = 0;
    Nanos until = 0;
  };

  struct Limit {
    std::filesystem::path path;
    CounterFile file;
    CpuQuota quota;
    std::int64_t periods = 0;
    Nanos throttled = 0;
    Window boundary;  // The latest period began in this time.
    Nanos open_time = 0;
    Window open_end;
    Nanos stopped = 0;
  };

  static void read_counters(Limit& limit);
  static void place_boundary(Limit& limit, Window seen);

  std::vector<Limit> limits_;
  std::optional<Nanos> noticed_at_;
  std::optional<Nanos> longest_wait_;
  std::optional<Nanos> wait_before_;  // Found with the last reading.
  Nanos last_end_ = 0;
};

}  // namespace longpole
