// The records of the Go trace format, 1.22 and later. They carry no lengths, so this table is the only
// way from one to the next.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "runtimes/go/wire/header.h"

namespace longpole::go_trace {

// The values are the bytes on the wire, and the names are Go's.
enum class Type : std::uint8_t {
  EventBatch = 1,
  Stacks,
  Stack,
  Strings,
  String,
  CPUSamples,
  CPUSample,
  Frequency,
  ProcsChange,
  ProcStart,
  ProcStop,
  ProcSteal,
  ProcStatus,
  GoCreate,
  GoCreateSyscall,
  GoStart,
  GoDestroy,
  GoDestroySyscall,
  GoStop,
  GoBlock,
  GoUnblock,
  GoSyscallBegin,
  GoSyscallEnd,
  GoSyscallEndBlocked,
  GoStatus,
  STWBegin,
  STWEnd,
  GCActive,
  GCBegin,
  GCEnd,
  GCSweepActive,
  GCSweepBegin,
  GCSweepEnd,
  GCMarkAssistActive,
  GCMarkAssistBegin,
  GCMarkAssistEnd,
  HeapAlloc,
  HeapGoal,
  GoLabel,
  UserTaskBegin,
  UserTaskEnd,
  UserRegionBegin,
  UserRegionEnd,
  UserLog,
  GoSwitch,
  GoSwitchDestroy,
  GoCreateBlocked,
  GoStatusStack,
  ExperimentalBatch,
  Sync,
  ClockSnapshot,
  EndOfGeneration,
  Span = 128,
  SpanAlloc,
  SpanFree,
  HeapObject,
  HeapObjectAlloc,
  HeapObjectFree,
  GoroutineStack,
  GoroutineStackAlloc,
  GoroutineStackFree,
};

enum class GoStatus : std::uint8_t { runnable = 1, running, syscall, waiting };
enum class ProcStatus : std::uint8_t { running = 1, idle, syscall, syscall_abandoned };

inline constexpr std::uint64_t kNoThread = ~std::uint64_t{0};
inline constexpr std::size_t kMaxArguments = 4;
// The runtime stops at 128 frames.
inline constexpr std::size_t kMaxStackDepth = 1024;

using Arguments = std::array<std::uint64_t, kMaxArguments>;

enum class Meaning : std::uint8_t { number, id, sequence, string, stack, go_status, proc_status };

struct ArgumentSpec {
  std::string_view name;
  Meaning meaning = Meaning::number;
};

struct TypeSpec {
  std::string_view name;  // Empty for a byte that is no record.
  bool is_timed = false;  // Found in a thread's batches, after a time delta.
  Version since = kOldestVersion;
  std::size_t argument_count = 0;  // Without the time delta.
  std::array<ArgumentSpec, kMaxArguments> arguments{};
};

inline constexpr std::array<TypeSpec, 256> kTypeSpecs = [] {
  std::array<TypeSpec, 256> specs{};
  const auto structural = [&](Type type, std::string_view name) {
    specs[static_cast<std::size_t>(type)].name = name;
  };
  Version since = kOldestVersion;
  const auto timed = [&](Type type, std::string_view name, std::initializer_list<ArgumentSpec> arguments) {
    TypeSpec& spec = specs[static_cast<std::size_t>(type)];
    spec = {name, true, since};
    for (const ArgumentSpec& argument : arguments) spec.arguments[spec.argument_count++] = argument;
  };
  using enum Type;
  const ArgumentSpec stack{"stack", Meaning::stack};
  const ArgumentSpec entry{"entry", Meaning::stack};
  const ArgumentSpec sequence{"sequence", Meaning::sequence};
  const ArgumentSpec goroutine{"target", Meaning::id};
  const ArgumentSpec thread{"target_thread", Meaning::id};
  const ArgumentSpec processor{"processor", Meaning::id};
  const ArgumentSpec status{"status", Meaning::go_status};
  const ArgumentSpec reason{"reason", Meaning::string};
  const ArgumentSpec task{"task", Meaning::id};
  const ArgumentSpec name{"name", Meaning::string};
  const ArgumentSpec id{"id", Meaning::id};

  structural(EventBatch, "EventBatch");
  structural(Stacks, "Stacks");
  structural(Stack, "Stack");
  structural(Strings, "Strings");
  structural(String, "String");
  structural(CPUSamples, "CPUSamples");
  structural(CPUSample, "CPUSample");
  structural(Frequency, "Frequency");
  structural(ExperimentalBatch, "ExperimentalBatch");
  structural(Sync, "Sync");
  structural(ClockSnapshot, "ClockSnapshot");
  structural(EndOfGeneration, "EndOfGeneration");

  timed(ProcsChange, "ProcsChange", {{"processors"}, stack});
  timed(ProcStart, "ProcStart", {processor, sequence});
  timed(ProcStop, "ProcStop", {});
  timed(ProcSteal, "ProcSteal", {processor, sequence, thread});
  timed(Type::ProcStatus, "ProcStatus", {processor, {"status", Meaning::proc_status}});
  timed(GoCreate, "GoCreate", {goroutine, entry, stack});
  timed(GoCreateSyscall, "GoCreateSyscall", {goroutine});
  timed(GoStart, "GoStart", {goroutine, sequence});
  timed(GoDestroy, "GoDestroy", {});
  timed(GoDestroySyscall, "GoDestroySyscall", {});
  timed(GoStop, "GoStop", {reason, stack});
  timed(GoBlock, "GoBlock", {reason, stack});
  timed(GoUnblock, "GoUnblock", {goroutine, sequence, stack});
  timed(GoSyscallBegin, "GoSyscallBegin", {sequence, stack});
  timed(GoSyscallEnd, "GoSyscallEnd", {});
  timed(GoSyscallEndBlocked, "GoSyscallEndBlocked", {});
  timed(Type::GoStatus, "GoStatus", {goroutine, thread, status});
  timed(STWBegin, "STWBegin", {reason, stack});
  timed(STWEnd, "STWEnd", {});
  timed(GCActive, "GCActive", {sequence});
  timed(GCBegin, "GCBegin", {sequence, stack});
  timed(GCEnd, "GCEnd", {sequence});
  timed(GCSweepActive, "GCSweepActive", {processor});
  timed(GCSweepBegin, "GCSweepBegin", {stack});
  timed(GCSweepEnd, "GCSweepEnd", {{"swept_bytes"}, {"reclaimed_bytes"}});
  timed(GCMarkAssistActive, "GCMarkAssistActive", {goroutine});
  timed(GCMarkAssistBegin, "GCMarkAssistBegin", {stack});
  timed(GCMarkAssistEnd, "GCMarkAssistEnd", {});
  timed(HeapAlloc, "HeapAlloc", {{"bytes"}});
  timed(HeapGoal, "HeapGoal", {{"bytes"}});
  timed(GoLabel, "GoLabel", {{"label", Meaning::string}});
  timed(UserTaskBegin, "UserTaskBegin", {task, {"parent", Meaning::id}, name, stack});
  timed(UserTaskEnd, "UserTaskEnd", {task, stack});
  timed(UserRegionBegin, "UserRegionBegin", {task, name, stack});
  timed(UserRegionEnd, "UserRegionEnd", {task, name, stack});
  timed(UserLog, "UserLog", {task, {"category", Meaning::string}, {"message", Meaning::string}, stack});

  since = 23;
  timed(GoSwitch, "GoSwitch", {goroutine, sequence});
  timed(GoSwitchDestroy, "GoSwitchDestroy", {goroutine, sequence});
  timed(GoCreateBlocked, "GoCreateBlocked", {goroutine, entry, stack});
  timed(GoStatusStack, "GoStatusStack", {goroutine, thread, status, stack});
  timed(Span, "Span", {id, {"pages"}, {"class"}});
  timed(SpanAlloc, "SpanAlloc", {id, {"pages"}, {"class"}});
  timed(SpanFree, "SpanFree", {id});
  timed(HeapObject, "HeapObject", {id, {"object_type", Meaning::id}});
  timed(HeapObjectAlloc, "HeapObjectAlloc", {id, {"object_type", Meaning::id}});
  timed(HeapObjectFree, "HeapObjectFree", {id});
  timed(GoroutineStack, "GoroutineStack", {id, {"order"}});
  timed(GoroutineStackAlloc, "GoroutineStackAlloc", {id, {"order"}});
  timed(GoroutineStackFree, "GoroutineStackFree", {id});
  return specs;
}();

constexpr const TypeSpec& spec_of(Type type) {
  return kTypeSpecs[static_cast<std::size_t>(type)];
}

// Records seen, by type byte.
using TypeCounts = std::array<std::uint64_t, 256>;

}  // namespace longpole::go_trace
