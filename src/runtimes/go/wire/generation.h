// One generation with its tables decoded. String and stack ids mean nothing outside it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "runtimes/go/wire/event_types.h"
#include "runtimes/go/wire/framer.h"
#include "runtimes/go/wire/ordered_events.h"

namespace longpole::go_trace {

// A generation breaks the format's rules. The ones around it may still be good.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The generation may be sound, but has more of something than longpole makes room for.
class OverLimit : public Damage {
 public:
  OverLimit(std::uint64_t limit, std::string_view of_what);
};

// The generation lacks what the runtime writes last, as it would if the trace were cut between two batches.
class MissingTables : public Damage {
 public:
  using Damage::Damage;
};

// Its views point into the RawGeneration that it was decoded from.
struct Generation {
  struct Frame {
    std::uint64_t program_counter = 0;
    std::uint64_t function = 0;  // String ids.
    std::uint64_t file = 0;
    std::uint64_t line = 0;
  };
  struct Stack {
    std::uint64_t id = 0;
    std::size_t first_frame = 0;
    std::size_t frame_count = 0;
  };
  struct CpuSample {
    std::uint64_t ticks = 0;
    std::uint64_t thread = 0;
    std::uint64_t goroutine = 0;
    std::uint64_t stack = 0;
  };
  struct Thread {
    std::uint64_t id = 0;
    std::vector<Batch> batches;
  };
  struct WallClock {
    std::uint64_t ticks = 0;
    WallTime time{};
  };

  Version version = kNewestVersion;
  std::uint64_t number = 0;
  std::uint64_t ticks_per_second = 0;
  std::optional<WallClock> wall_clock;
  std::vector<Thread> threads;
  std::vector<CpuSample> cpu_samples;     // In time order.
  std::vector<std::string_view> strings;  // By id.
  std::vector<Stack> stacks;
  std::vector<Frame> frames;
  TypeCounts structural_counts{};

  // A legacy trace is one generation, with these in place of threads and structural counts.
  OrderedEvents* legacy_events = nullptr;
  std::vector<std::pair<std::string_view, std::uint64_t>> legacy_counts;  // All its records, by their names.

  [[nodiscard]] std::string_view string(std::uint64_t id) const {
    return id < strings.size() ? strings[id] : std::string_view{};
  }

  // Innermost first.
  [[nodiscard]] std::span<const Frame> frames_of(const Stack& stack) const {
    return std::span(frames).subspan(stack.first_frame, stack.frame_count);
  }
};

// Reuses the memory of `out`. Throws Damage.
void decode_generation(const RawGeneration& raw, Version version, Generation& out);

}  // namespace longpole::go_trace
