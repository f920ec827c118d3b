// A few thousand events in their final order, packed to pass cheaply from one core to another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>

#include "base/inline.h"
#include "runtimes/go/wire/event_types.h"

namespace longpole::go {

// A live goroutine's place in a table. Places are reused.
enum class Slot : std::uint32_t { none };

// In a run, each event is one word for this head, one for its time, one for its thread if the head says so,
// and then its arguments.
struct EventHead {
  go_trace::Type type{};
  bool has_new_target = false;
  Slot self{};
  Slot target{};
  // Its timestamp may lie after the end of its generation.
  bool may_be_late = false;
  bool has_thread = false;

  static constexpr int kSlotBits = 24;

  [[nodiscard]] constexpr std::uint64_t packed() const {
    return static_cast<std::uint64_t>(type) | static_cast<std::uint64_t>(has_new_target) << 8 |
           static_cast<std::uint64_t>(may_be_late) << 9 | static_cast<std::uint64_t>(has_thread) << 10 |
           static_cast<std::uint64_t>(self) << 16 | static_cast<std::uint64_t>(target) << (16 + kSlotBits);
  }
  static constexpr EventHead from(std::uint64_t word) {
    return {static_cast<go_trace::Type>(word & 0xff),
            (word >> 8 & 1) != 0,
            static_cast<Slot>(word >> 16 & ((1U << kSlotBits) - 1)),
            static_cast<Slot>(word >> (16 + kSlotBits)),
            (word >> 9 & 1) != 0,
            (word >> 10 & 1) != 0};
  }
};

// Two types that never occur among a thread's events are reused as marks, with no thread and no arguments.
inline constexpr go_trace::Type kNextSample = go_trace::Type::CPUSample;  // The next CPU sample, on `self`.
inline constexpr go_trace::Type kStateLost = go_trace::Type::Sync;

// The common types each get a copy of `common`, in which every switch on the type folds away.
template <class Common, class Rare>
LONGPOLE_INLINE inline auto with_common_type(go_trace::Type type, Common common, Rare rare) {
  using enum go_trace::Type;
  switch (type) {
    case ProcStart: return common(ProcStart);
    case ProcStop: return common(ProcStop);
    case GoCreate: return common(GoCreate);
    case GoStart: return common(GoStart);
    case GoDestroy: return common(GoDestroy);
    case GoStop: return common(GoStop);
    case GoBlock: return common(GoBlock);
    case GoUnblock: return common(GoUnblock);
    case GoSyscallBegin: return common(GoSyscallBegin);
    case GoSyscallEnd: return common(GoSyscallEnd);
    case HeapAlloc: return common(HeapAlloc);
    case UserTaskBegin: return common(UserTaskBegin);
    case UserTaskEnd: return common(UserTaskEnd);
    case UserRegionBegin: return common(UserRegionBegin);
    case UserRegionEnd: return common(UserRegionEnd);
    case UserLog: return common(UserLog);
    default: return rare();
  }
}

// Copies a word at a time, since a wide load of words that were just stored one by one stalls.
LONGPOLE_INLINE inline void copy_arguments(go_trace::Type type, const std::uint64_t* from,
                                           std::uint64_t* to) {
  const std::size_t count = go_trace::spec_of(type).argument_count;
  static_assert(go_trace::kMaxArguments == 4);
  if (count > 0) to[0] = from[0];
  if (count > 1) to[1] = from[1];
  if (count > 2) to[2] = from[2];
  if (count > 3) to[3] = from[3];
}

constexpr bool ends_goroutine(go_trace::Type type) {
  using enum go_trace::Type;
  return type == GoDestroy || type == GoDestroySyscall || type == GoSwitchDestroy;
}

struct EventRun {
  static constexpr std::size_t kEvents = 8192;
  static constexpr std::size_t kMaxEventWords = 3 + go_trace::kMaxArguments;
  // Beyond the events' own room, the rest is for samples. If they need more, the run ends early.
  using Words = std::array<std::uint64_t, (kEvents + 1024) * kMaxEventWords>;

  std::unique_ptr<Words> words = std::make_unique_for_overwrite<Words>();
  std::size_t size = 0;
  bool is_last = false;        // The last run of its generation.
  std::exception_ptr failure;  // The exception that ended the run and its generation, if any.
};

}  // namespace longpole::go
