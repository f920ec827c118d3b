#include "runtimes/go/order/legacy_translator.h"

#include <algorithm>
#include <utility>

#include "base/id.h"

namespace longpole::go {
namespace {

using Old = go_legacy::Type;
using New = go_trace::Type;

constexpr std::uint64_t kAnySequence = 0;

constexpr std::array<std::pair<Old, std::string_view>, 11> kStopReasons{{
    {Old::GoStop, "forever"},
    {Old::GoSched, "runtime.Gosched"},
    {Old::GoPreempt, "preempted"},
    {Old::GoSleep, "sleep"},
    {Old::GoBlockSend, "chan send"},
    {Old::GoBlockRecv, "chan receive"},
    {Old::GoBlockSelect, "select"},
    {Old::GoBlockSync, "sync"},
    {Old::GoBlockCond, "sync.(*Cond).Wait"},
    {Old::GoBlockNet, "network"},
    {Old::GoBlockGC, "GC mark assist wait for work"},
}};

// Indexed by Go 1.21's numbers. Earlier releases have only the collector's two reasons, as 0 and 1.
constexpr std::array<std::string_view, 12> kPauseReasons{"unknown",
                                                         "GC mark termination",
                                                         "GC sweep termination",
                                                         "write heap dump",
                                                         "goroutine profile",
                                                         "goroutine profile cleanup",
                                                         "all goroutines stack trace",
                                                         "read mem stats",
                                                         "AllThreadsSyscall",
                                                         "GOMAXPROCS",
                                                         "start trace",
                                                         "stop trace"};
constexpr std::uint64_t kSweepTermination = 2;

}  // namespace

LegacyTranslator::LegacyTranslator(go_legacy::Trace& trace, std::vector<go_trace::OrderedEvent>& out)
    : trace_(trace), out_(out) {
  std::vector<std::string_view>& strings = trace.tables.strings;
  for (const auto& [type, reason] : kStopReasons) {
    reasons_[index_of(type)] = strings.size();
    strings.push_back(reason);
  }
  first_pause_reason_ = strings.size();
  strings.insert(strings.end(), kPauseReasons.begin(), kPauseReasons.end());
}

bool LegacyTranslator::translate(LegacyStream& stream) {
  const auto& event = stream.cursor.event();
  const auto& [first, second, third, fourth] = event.arguments;
  const std::uint64_t self = stream.goroutine;
  const std::uint64_t reason = reasons_[index_of(event.type)];
  ticks_ = event.ticks;
  thread_ = stream.thread;
  switch (event.type) {
    case Old::GoCreate: return create(stream);
    case Old::GoWaiting: return announce(first, GoStatus::waiting);
    case Old::GoInSyscall: return announce(first, GoStatus::syscall);
    case Old::GoStart:
    case Old::GoStartLabel: return start(stream, second);
    case Old::GoStartLocal: return start(stream, kAnySequence);
    case Old::GoUnblock: return unblock(stream, second);
    case Old::GoUnblockLocal: return unblock(stream, kAnySequence);
    case Old::GoEnd: return leave(stream, New::GoDestroy, {}, {});
    case Old::GoSched:
    case Old::GoPreempt: return leave(stream, New::GoStop, {reason, first}, GoStatus::runnable);
    case Old::GoStop:
    case Old::GoSleep:
    case Old::GoBlock:
    case Old::GoBlockSend:
    case Old::GoBlockRecv:
    case Old::GoBlockSelect:
    case Old::GoBlockSync:
    case Old::GoBlockCond:
    case Old::GoBlockNet:
    case Old::GoBlockGC: return leave(stream, New::GoBlock, {reason, first}, GoStatus::waiting);

    // Only a call that lost its processor has an end. The others are taken to last a nanosecond.
    case Old::GoSysCall:
      if (stream.cursor.is_followed_by(Old::GoSysBlock))
        return leave(stream, New::GoSyscallBegin, {0, first}, GoStatus::syscall);
      return act(stream, New::GoSyscallBegin, {0, first}) && act(stream, New::GoSyscallEnd, {});
    case Old::GoSysBlock: return self == 0 || leave(stream, New::GoSyscallBegin, {}, GoStatus::syscall);
    case Old::GoSysExit: return return_from_syscall(first, second);
    case Old::GoSysExitLocal: return return_from_syscall(first, kAnySequence);

    case Old::GCMarkAssistStart: return act(stream, New::GCMarkAssistBegin, {first});
    case Old::GCMarkAssistDone: return act(stream, New::GCMarkAssistEnd, {});
    case Old::UserTaskCreate: return act(stream, New::UserTaskBegin, event.arguments);
    case Old::UserTaskEnd: return act(stream, New::UserTaskEnd, event.arguments);
    case Old::UserRegion:
      return act(stream, second == 0 ? New::UserRegionBegin : New::UserRegionEnd, {first, third, fourth});
    case Old::UserLog: return act(stream, New::UserLog, {first, second, event.message, third});

    case Old::Gomaxprocs:
      end_announcements();
      emit(New::ProcsChange, event.arguments, self);
      break;
    case Old::ProcStart:
    case Old::ProcStop: switch_processor(stream, event.type == Old::ProcStart); break;
    case Old::GCStart:
      gc_trigger_ = second;
      emit(New::GCBegin, {++gc_sequence_, second}, self);
      break;
    case Old::GCDone: emit(New::GCEnd, {++gc_sequence_}, self); break;
    case Old::STWStart: stop_world(stream, first); break;
    case Old::STWDone: emit(New::STWEnd, {}, self); break;
    case Old::GCSweepStart: emit(New::GCSweepBegin, event.arguments, self); break;
    case Old::GCSweepDone: emit(New::GCSweepEnd, event.arguments, self); break;
    case Old::HeapAlloc: emit(New::HeapAlloc, event.arguments, self); break;
    case Old::HeapGoal: emit(New::HeapGoal, event.arguments, self); break;
    default: break;
  }
  return true;
}

void LegacyTranslator::translate(const go_legacy::SyscallReturn& early) {
  const auto known = goroutines_.find(early.goroutine);
  if (known == goroutines_.end() || known->second.next_sequence != early.sequence) return;
  ticks_ = early.ticks;
  return_from_syscall(early.goroutine, early.sequence);
}

void LegacyTranslator::forget() {
  goroutines_ = {};
  announced_.clear();
  is_announcing_ = false;
  has_forgotten_ = follows_loss_ = true;
}

bool LegacyTranslator::create(const LegacyStream& stream) {
  const auto& arguments = stream.cursor.event().arguments;
  // The goroutine of a thread that C code calls in on is announced whenever that first happens.
  const bool is_old = is_announcing_ || stream.cursor.is_followed_by(Old::GoInSyscall);
  if (arguments[0] == 0 ||
      !goroutines_.emplace(arguments[0], Goroutine{GoStatus::runnable, !is_old, 1}).second)
    return false;
  if (is_announcing_) announced_.push_back(arguments[0]);
  if (!is_old) emit(New::GoCreate, arguments, stream.goroutine);
  return true;
}

bool LegacyTranslator::announce(std::uint64_t id, GoStatus status) {
  const auto known = goroutines_.find(id);
  if (known == goroutines_.end() || known->second.is_described) return false;
  known->second.status = status;
  ++known->second.next_sequence;
  describe(id, known->second);
  return true;
}

bool LegacyTranslator::start(LegacyStream& stream, std::uint64_t sequence) {
  const auto& event = stream.cursor.event();
  const std::uint64_t id = event.arguments[0];
  if (stream.goroutine != 0) return false;
  if (!is_announcing_ || !announce(id, GoStatus::running)) {
    Goroutine* started = advance(id, sequence, GoStatus::runnable, GoStatus::running);
    if (started == nullptr) return false;
    emit(New::GoStart, {id, ++started->sequence}, 0);
  }
  stream.goroutine = id;
  if (event.type == Old::GoStartLabel) emit(New::GoLabel, {event.arguments[2]}, id);
  return true;
}

bool LegacyTranslator::unblock(const LegacyStream& stream, std::uint64_t sequence) {
  const auto& event = stream.cursor.event();
  Goroutine* woken = advance(event.arguments[0], sequence, GoStatus::waiting, GoStatus::runnable);
  if (woken == nullptr) return false;
  // A timer's wake-up is credited to the scheduler, and not to the goroutine that runs timers.
  const bool is_timer = std::ranges::binary_search(trace_.timer_goroutines, stream.goroutine);
  emit(New::GoUnblock, {event.arguments[0], ++woken->sequence, event.stack()},
       is_timer ? 0 : stream.goroutine);
  return true;
}

bool LegacyTranslator::return_from_syscall(std::uint64_t id, std::uint64_t sequence) {
  const auto known = goroutines_.find(id);
  const bool was_put_earlier =
      sequence != kAnySequence && known != goroutines_.end() && known->second.next_sequence > sequence;
  if (was_put_earlier) return true;
  const Goroutine* returned = advance(id, sequence, GoStatus::syscall, GoStatus::runnable);
  if (returned == nullptr) return false;
  thread_ = returned->thread;
  emit(New::GoSyscallEndBlocked, {}, id);
  return true;
}

bool LegacyTranslator::leave(LegacyStream& stream, New type, go_trace::Arguments arguments, GoStatus status) {
  const std::uint64_t id = stream.goroutine;
  if (id == 0) return has_forgotten_;
  emit(type, arguments, id);
  stream.goroutine = 0;
  if (type == New::GoDestroy) {
    goroutines_.erase(id);
  } else {
    Goroutine& goroutine = goroutines_[id];
    goroutine.status = status;
    goroutine.thread = stream.thread;
  }
  return true;
}

bool LegacyTranslator::act(const LegacyStream& stream, New type, go_trace::Arguments arguments) {
  if (stream.goroutine == 0) return has_forgotten_;
  emit(type, arguments, stream.goroutine);
  return true;
}

void LegacyTranslator::switch_processor(LegacyStream& stream, bool is_on) {
  if (is_on) thread_ = stream.cursor.event().arguments[0];
  stream.thread = is_on ? thread_ : go_trace::kNoThread;
  if (std::exchange(stream.is_described, true)) {
    emit(is_on ? New::ProcStart : New::ProcStop, {is_on ? stream.processor : 0}, 0);
  } else {
    const auto status = is_on ? go_trace::ProcStatus::running : go_trace::ProcStatus::idle;
    emit(New::ProcStatus, {stream.processor, index_of(status)}, 0);
  }
}

// Announced goroutines that were given no other state are runnable.
void LegacyTranslator::end_announcements() {
  is_announcing_ = false;
  for (const std::uint64_t id : std::exchange(announced_, {})) {
    if (const auto known = goroutines_.find(id); known != goroutines_.end()) describe(id, known->second);
  }
}

// A legacy pause has no stack, but a collection's first pause is made by the code that triggered it.
void LegacyTranslator::stop_world(const LegacyStream& stream, std::uint64_t kind) {
  if (trace_.tables.version < 21) ++kind;
  if (kind >= kPauseReasons.size()) kind = 0;
  emit(New::STWBegin, {first_pause_reason_ + kind, kind == kSweepTermination ? gc_trigger_ : 0},
       stream.goroutine);
}

// Null if the goroutine is not yet at this point.
LegacyTranslator::Goroutine* LegacyTranslator::advance(std::uint64_t id, std::uint64_t sequence,
                                                       GoStatus from, GoStatus to) {
  auto known = goroutines_.find(id);
  if (known == goroutines_.end()) {
    if (!has_forgotten_ || id == 0) return nullptr;
    known = goroutines_.emplace(id, Goroutine{from}).first;
  }
  Goroutine& goroutine = known->second;
  if (sequence == kAnySequence) sequence = goroutine.next_sequence;
  if (goroutine.status != from || (goroutine.next_sequence != 0 && goroutine.next_sequence != sequence))
    return nullptr;
  describe(id, goroutine);
  goroutine.status = to;
  goroutine.next_sequence = sequence == kAnySequence ? 0 : sequence + 1;
  return &goroutine;
}

void LegacyTranslator::describe(std::uint64_t id, Goroutine& goroutine) {
  if (std::exchange(goroutine.is_described, true)) return;
  emit(New::GoStatus, {id, go_trace::kNoThread, index_of(goroutine.status)}, 0);
}

void LegacyTranslator::emit(New type, go_trace::Arguments arguments, std::uint64_t goroutine) {
  out_.push_back({type, std::exchange(follows_loss_, false), arguments, ticks_, thread_, goroutine});
}

}  // namespace longpole::go
