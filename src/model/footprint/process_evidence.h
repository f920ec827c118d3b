// What the kernel and a runtime say of a whole process's memory, which no trace or profile holds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/stacks.h"
#include "model/wait_on.h"

namespace longpole {

// A figure that was not read is zero.
struct ProcessReading {
  WallTime time{};

  // From the kernel. The first three add up to the RSS.
  std::uint64_t anonymous = 0;
  std::uint64_t files = 0;
  std::uint64_t shared = 0;
  std::uint64_t peak_rss = 0;  // Since the process started.
  std::uint64_t limit = 0;     // Of its container.
  std::uint64_t threads = 0;
  std::uint64_t age = 0;  // In nanoseconds.

  // From the runtime.
  std::uint64_t heap = 0;     // Taken from the system for objects, whether in use or not.
  std::uint64_t objects = 0;  // The part of that in objects, alive or dead.
  std::uint64_t live = 0;     // The part of those that was alive at a recent collection.
  std::uint64_t stacks = 0;
  std::uint64_t overhead = 0;      // The runtime's own tables and code.
  std::uint64_t heap_limit = 0;    // The most that the runtime lets itself use.
  std::uint64_t heap_percent = 0;  // How far it is told to let the heap grow between collections.

  // The runtime's running totals.
  std::uint64_t collections = 0;
  std::uint64_t forced_collections = 0;
  std::uint64_t allocated = 0;
  std::uint64_t collector_ppm = 0;  // The collector's share of the CPUs, in millionths.

  std::string growing_file;  // The name, without its folder, of a file that is mapped far more than at first.

  [[nodiscard]] std::uint64_t rss() const { return anonymous + files + shared; }
  [[nodiscard]] std::uint64_t runtime_bytes() const { return heap + stacks + overhead; }
};

struct ReadingFigure {
  const char* name = nullptr;  // In stored files.
  std::uint64_t ProcessReading::*member = nullptr;
};

inline constexpr auto kReadingFigures = std::to_array<ReadingFigure>({
    {"anonymous_bytes", &ProcessReading::anonymous},
    {"file_bytes", &ProcessReading::files},
    {"shared_bytes", &ProcessReading::shared},
    {"peak_rss_bytes", &ProcessReading::peak_rss},
    {"limit_bytes", &ProcessReading::limit},
    {"threads", &ProcessReading::threads},
    {"age_ns", &ProcessReading::age},
    {"committed_bytes", &ProcessReading::heap},
    {"object_bytes", &ProcessReading::objects},
    {"live_bytes", &ProcessReading::live},
    {"stack_bytes", &ProcessReading::stacks},
    {"overhead_bytes", &ProcessReading::overhead},
    {"heap_limit_bytes", &ProcessReading::heap_limit},
    {"heap_percent", &ProcessReading::heap_percent},
    {"total_collections", &ProcessReading::collections},
    {"total_forced", &ProcessReading::forced_collections},
    {"total_allocated_bytes", &ProcessReading::allocated},
    {"collector_ppm", &ProcessReading::collector_ppm},
});

// Frames are spelled out, since they are gathered on a thread of their own and stored in files.
struct SpelledFrame {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  Owner owner = Owner::runtime;
};

// Goroutines with the same stack and creator.
struct GoroutineGroup {
  std::vector<SpelledFrame> stack;    // Innermost first, like the next.
  std::vector<SpelledFrame> creator;  // Empty if it is not known.
  WaitOn wait_on = WaitOn::unknown;
  std::uint64_t count = 0;
  std::uint64_t leaked = 0;  // Those that the runtime has proved can never be woken.
  Nanos longest_wait = 0;
  bool runs_finalizers = false;
};

struct GoroutineDump {
  WallTime time{};  // Zero if it is not known.
  std::uint64_t total = 0;
  std::vector<GoroutineGroup> groups;  // Small ones may be left out.
};

struct ProcessEvidence {
  std::vector<ProcessReading> readings;  // Both are in time order.
  std::vector<GoroutineDump> dumps;

  [[nodiscard]] bool empty() const { return readings.empty() && dumps.empty(); }
  // Adds more of the same process. Its size stays bounded, however long the process is watched.
  void add(const ProcessEvidence& more);
  // Keeps the lowest RSS, the highest and a full reading in each of this many stretches of time, and the
  // same for the last seconds.
  void thin_to(std::size_t stretches);
};

// Gives all that has been gathered so far.
using ProcessFeed = std::function<ProcessEvidence()>;

}  // namespace longpole
