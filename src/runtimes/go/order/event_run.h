// A few thousand events in their final order, packed to pass cheaply from one core to another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>

#include "base/inline.h"
#include "runtimes/go/order/packed_event.h"

namespace longpole::go {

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

constexpr bool ends_goroutine(go_trace::Type type) {
  using enum go_trace::Type;
  return type == GoDestroy || type == GoDestroySyscall || type == GoSwitchDestroy;
}

struct EventRun {
  static constexpr std::size_t kEvents = 8192;
  // If more samples are due, the run ends early.
  static constexpr std::size_t kSamples = 3584;
  using Words = std::array<Word, kEvents * PackedLayout::kMaxSize + kSamples * PackedLayout::kLeastSize>;

  std::unique_ptr<Words> words = std::make_unique_for_overwrite<Words>();
  std::size_t size = 0;
  bool has_details = false;
  bool is_last = false;        // The last run of its generation.
  std::exception_ptr failure;  // The exception that ended the run and its generation, if any.
};

}  // namespace longpole::go
