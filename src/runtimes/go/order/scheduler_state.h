// Replays the Go scheduler: which thread holds which processor and goroutine. That gives each event its
// goroutine, and says whether an event can have happened yet.
//
// This is all inline, so that each common type of event gets its own copy of apply(), without the switch.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/inline.h"
#include "runtimes/go/order/event_run.h"
#include "runtimes/go/order/live_goroutines.h"
#include "runtimes/go/wire/event_cursor.h"

namespace longpole::go {

struct ScheduledEvent {
  go_trace::Type type{};
  go_trace::Arguments arguments{};
  LiveGoroutine* self = nullptr;    // The goroutine that its thread held before the event, if any.
  LiveGoroutine* target = nullptr;  // The goroutine that it creates, starts, wakes or describes.
  bool has_new_target = false;
};

class SchedulerState {
 public:
  using Goroutine = LiveGoroutine;
  using Type = go_trace::Type;
  using GoStatus = go_trace::GoStatus;
  using ProcStatus = go_trace::ProcStatus;

  struct Processor {
    std::uint64_t sequence = 0;
    ProcStatus status{};
  };
  struct Thread {
    Goroutine* goroutine = nullptr;
    Processor* processor = nullptr;
  };

  void begin_generation() {
    // Counters restart in each generation; a base keeps a stale one from matching.
    sequence_base_ += std::uint64_t{1} << 36;
    std::erase_if(threads_,
                  [](const auto& entry) { return !entry.second.goroutine && !entry.second.processor; });
  }

  Thread& thread(std::uint64_t id) { return threads_[id]; }
  [[nodiscard]] LONGPOLE_INLINE Goroutine* find(std::uint64_t id) const { return alive_.find(id); }

  // False, with nothing changed, if another thread's event must come first. Throws Damage if the event
  // can never be right. Sets the event's target.
  LONGPOLE_INLINE bool apply(ScheduledEvent& event, Thread& thread) {
    const go_trace::Arguments& arguments = event.arguments;
    switch (event.type) {
      case Type::ProcStatus: describe_processor(thread, arguments[0], arguments[1]); return true;
      case Type::ProcStart: return start_processor(thread, arguments[0], arguments[1]);
      case Type::ProcStop: release_processor(thread, ProcStatus::idle); return true;
      case Type::ProcSteal: return steal_processor(arguments[0], arguments[1], arguments[2]);

      case Type::GoStatus:
      case Type::GoStatusStack: describe_goroutine(event, thread); return true;
      case Type::GoCreate: create(event, GoStatus::runnable); return true;
      case Type::GoCreateBlocked: create(event, GoStatus::waiting); return true;
      case Type::GoCreateSyscall: thread.goroutine = create(event, GoStatus::syscall); return true;

      case Type::GoStart:
        if (!advance_target(event, GoStatus::runnable, GoStatus::running)) return false;
        if (thread.goroutine != nullptr) fail(event.type, "on a thread that is busy");
        thread.goroutine = event.target;
        return true;
      case Type::GoUnblock: return advance_target(event, GoStatus::waiting, GoStatus::runnable);
      case Type::GoSwitch:
      case Type::GoSwitchDestroy:
        if (!advance_target(event, GoStatus::waiting, GoStatus::running)) return false;
        leave(event, thread, GoStatus::running, GoStatus::waiting);
        thread.goroutine = event.target;
        return true;

      case Type::GoStop: leave(event, thread, GoStatus::running, GoStatus::runnable); return true;
      case Type::GoBlock:
      case Type::GoDestroy: leave(event, thread, GoStatus::running, GoStatus::waiting); return true;
      case Type::GoDestroySyscall:
        leave(event, thread, GoStatus::syscall, GoStatus::waiting);
        release_processor(thread, ProcStatus::syscall_abandoned);
        return true;

      case Type::GoSyscallBegin:
        expect(event, GoStatus::running).status = GoStatus::syscall;
        held_processor(event, thread) = {sequence_base_ + arguments[0], ProcStatus::syscall};
        return true;
      case Type::GoSyscallEnd:
        expect(event, GoStatus::syscall).status = GoStatus::running;
        held_processor(event, thread).status = ProcStatus::running;
        return true;
      case Type::GoSyscallEndBlocked:
        // Its processor was stolen, by an event that may not have been reached yet.
        if (thread.processor != nullptr && thread.processor->status == ProcStatus::syscall) return false;
        leave(event, thread, GoStatus::syscall, GoStatus::runnable);
        return true;

      case Type::GCActive:
      case Type::GCBegin:
      case Type::GCEnd:
        if (gc_sequence_ && arguments[0] != *gc_sequence_ + 1) return false;
        gc_sequence_ = arguments[0];
        return true;
      case Type::GCMarkAssistActive: event.target = find(arguments[0]); return true;

      case Type::GCMarkAssistBegin:
      case Type::GCMarkAssistEnd:
      case Type::UserTaskBegin:
      case Type::UserTaskEnd:
      case Type::UserRegionBegin:
      case Type::UserRegionEnd:
      case Type::UserLog:
        if (event.self == nullptr) fail(event.type, "outside any goroutine");
        return true;
      default: return true;
    }
  }

  // Applies an event that is in order already, and whose `self` is set, so processors are not checked.
  bool follow(ScheduledEvent& event) {
    if (event.type == Type::ProcStart) return true;
    Processor any;
    Thread thread{event.self, &any};
    return apply(event, thread);
  }

  // Call it after the event has been passed on.
  LONGPOLE_INLINE void retire(const ScheduledEvent& event) {
    if (ends_goroutine(event.type)) alive_.remove(*event.self);
  }

 private:
  static constexpr std::size_t kMaxGoroutines = 1'200'000;
  static_assert(kMaxGoroutines < 1U << (32 - PackedLayout::kSlotShift));

  [[noreturn, gnu::noinline]] static void fail(Type type, const char* problem) {
    throw go_trace::Damage(std::string(go_trace::spec_of(type).name) + " " + problem);
  }

  [[noreturn, gnu::noinline]] static void fail_for_too_many() {
    throw go_trace::OverLimit(kMaxGoroutines, "goroutines alive at once");
  }

  LONGPOLE_INLINE static Goroutine& expect(const ScheduledEvent& event, GoStatus status) {
    if (event.self == nullptr || event.self->status != status) [[unlikely]] {
      fail(event.type, "by a goroutine in the wrong state");
    }
    return *event.self;
  }

  LONGPOLE_INLINE static Processor& held_processor(const ScheduledEvent& event, Thread& thread) {
    if (thread.processor == nullptr) [[unlikely]]
      fail(event.type, "on a thread without a processor");
    return *thread.processor;
  }

  LONGPOLE_INLINE static void leave(const ScheduledEvent& event, Thread& thread, GoStatus from, GoStatus to) {
    expect(event, from).status = to;
    thread.goroutine = nullptr;
  }

  LONGPOLE_INLINE bool advance_target(ScheduledEvent& event, GoStatus from, GoStatus to) {
    Goroutine* target = find(event.arguments[0]);
    const std::uint64_t sequence = sequence_base_ + event.arguments[1];
    if (target == nullptr || target->status != from || sequence != target->sequence + 1) return false;
    target->status = to;
    target->sequence = sequence;
    event.target = target;
    return true;
  }

  // Makes the new goroutine the event's target.
  LONGPOLE_INLINE Goroutine* create(ScheduledEvent& event, GoStatus status) {
    const std::uint64_t id = event.arguments[0];
    if (alive_.size() == kMaxGoroutines) fail_for_too_many();
    if (id == 0 || find(id) != nullptr) fail(Type::GoCreate, "with an id that is taken");
    Goroutine* goroutine = &alive_.add(id);
    goroutine->sequence = sequence_base_;
    goroutine->status = status;
    event.has_new_target = true;
    return event.target = goroutine;
  }

  void describe_goroutine(ScheduledEvent& event, Thread& reporter) {
    const go_trace::Arguments& arguments = event.arguments;
    if (arguments[2] < 1 || arguments[2] > 4) fail(Type::GoStatus, "with an unknown status");
    const auto status = static_cast<GoStatus>(arguments[2]);
    Goroutine* goroutine = event.target = find(arguments[0]);
    if (goroutine == nullptr) goroutine = create(event, status);
    if (goroutine->status != status) fail(Type::GoStatus, "contradicts earlier events");
    goroutine->sequence = sequence_base_;
    if (status == GoStatus::running) reporter.goroutine = goroutine;
    // A goroutine in a system call cannot report its own status, so another thread may have done so.
    if (status == GoStatus::syscall) thread(arguments[1]).goroutine = goroutine;
  }

  void describe_processor(Thread& reporter, std::uint64_t id, std::uint64_t raw_status) {
    if (raw_status < 1 || raw_status > 4) fail(Type::ProcStatus, "with an unknown status");
    const auto status = static_cast<ProcStatus>(raw_status);
    Processor& processor = processors_[id];
    processor.sequence = sequence_base_;
    // "Abandoned" only means that the reporter does not know which thread holds it. We may know.
    if (status != ProcStatus::syscall_abandoned || processor.status != ProcStatus::syscall) {
      processor.status = status;
    }
    if (status == ProcStatus::running || status == ProcStatus::syscall) reporter.processor = &processor;
  }

  // The processor, if `sequence` is its next.
  Processor* processor_at(std::uint64_t id, std::uint64_t sequence) {
    const auto entry = processors_.find(id);
    const bool is_next =
        entry != processors_.end() && entry->second.sequence + 1 == sequence_base_ + sequence;
    return is_next ? &entry->second : nullptr;
  }

  bool start_processor(Thread& thread, std::uint64_t id, std::uint64_t sequence) {
    Processor* processor = processor_at(id, sequence);
    if (processor == nullptr || processor->status != ProcStatus::idle || thread.processor != nullptr)
      return false;
    *processor = {processor->sequence + 1, ProcStatus::running};
    thread.processor = processor;
    return true;
  }

  static void release_processor(Thread& thread, ProcStatus status) {
    if (thread.processor != nullptr) thread.processor->status = status;
    thread.processor = nullptr;
  }

  bool steal_processor(std::uint64_t id, std::uint64_t sequence, std::uint64_t victim) {
    Processor* processor = processor_at(id, sequence);
    if (processor == nullptr) return false;
    if (processor->status != ProcStatus::syscall && processor->status != ProcStatus::syscall_abandoned)
      return false;
    if (processor->status == ProcStatus::syscall) thread(victim).processor = nullptr;
    *processor = {processor->sequence + 1, ProcStatus::idle};
    return true;
  }

  LiveGoroutines alive_;
  std::map<std::uint64_t, Thread> threads_;  // Maps with nodes, because pointers into them are kept.
  std::map<std::uint64_t, Processor> processors_;
  std::uint64_t sequence_base_ = 0;
  std::optional<std::uint64_t> gc_sequence_;
};

}  // namespace longpole::go
