// What the kernel saw of a process while it was traced: when its threads were kept from running, and by what.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "model/kind.h"

namespace longpole {

enum class HostMode : std::uint8_t { automatic, counters, off };

struct HostOptions {
  static constexpr std::string_view kModeHelp =
      "Evidence from the kernel, such as CPU throttling; counters avoids perf_event_open (default auto)";
  static constexpr std::string_view kPidHelp =
      "The process behind a URL or socket, if longpole cannot find it";

  HostMode mode = HostMode::automatic;
  std::optional<ProcessId> pid;

  // Takes the text of --host, and throws UsageError.
  void set_mode(const std::string& text);
};

// The kernel's default period of a CPU quota, which Kubernetes and Docker leave as it is.
inline constexpr Nanos kUsualQuotaPeriod = 100 * kMillisecond;

// From the weakest to the strongest.
enum class HostLevel : std::uint8_t { none, samples, counters, switches };

std::string_view name_of(HostLevel level);

// A time in which a thread, or the whole process, could not run. A counter shows only that `length` of it
// fell somewhere between `start` and `end`.
struct Stop {
  Nanos start = 0;
  Nanos end = 0;
  Nanos length = end - start;
  Nanos ran = 0;  // The most that the thread can have run between `start` and `end`.
  Kind kind = Kind::off_cpu;
  ThreadId thread{};  // As the process itself knows it. None for the whole process.
  std::string rival;  // The command that had the CPUs meanwhile, if one did.

  bool operator==(const Stop&) const = default;
  [[nodiscard]] Nanos earliest_end() const { return start + length; }
  [[nodiscard]] bool is_exact() const { return earliest_end() == end; }
};

// Leaves the longest, and keeps their order.
void keep_longest(std::vector<Stop>& stops, std::size_t count);

// All its times are on the traced process's own monotonic clock.
struct HostEvidence {
  HostLevel level = HostLevel::counters;
  Nanos from = 0;
  Nanos until = 0;
  bool sees_cgroup = false;  // If not, a quota cannot be told from a busy host.
  Nanos quota = 0;           // The CPU time allowed in each period. Zero if there is no limit.
  Nanos period = 0;
  std::string shortfall;  // Why the evidence is weaker than was asked for, if it is.
  std::vector<ThreadId> threads;
  std::vector<Stop> stops;

  bool operator==(const HostEvidence&) const = default;
};

// Gives the evidence so far. It may leave out the stops that ended before `since`. Empty if there is none.
using HostFeed = std::function<HostEvidence(Nanos since)>;

// For evidence that is complete.
HostFeed feed_of(HostEvidence evidence);

// What an answer says of the host.
struct HostReport {
  HostLevel level = HostLevel::none;
  bool sees_cgroup = false;
  Nanos quota = 0;
  Nanos period = 0;
  Nanos watched = 0;
  Nanos throttled = 0;
  Nanos frozen = 0;
  Nanos untraced = 0;  // Further time that was watched, in which tracing was off.
  Nanos throttled_untraced = 0;
  std::uint64_t processors = 0;  // How many the runtime believes that it has. Zero if that is not known.

  [[nodiscard]] std::optional<double> cpu_limit() const;
  // For pooled recordings.
  void add(const HostReport& other);
};

}  // namespace longpole
