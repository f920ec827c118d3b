// The records of the Go trace format from 1.11 to 1.21.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace longpole::go_legacy {

// The values are the low six bits of a record's first byte, and the names are Go's.
enum class Type : std::uint8_t {
  Lost,  // Not in the format: stands where records could not be read.
  Batch,
  Frequency,
  Stack,
  Gomaxprocs,
  ProcStart,
  ProcStop,
  GCStart,
  GCDone,
  STWStart,
  STWDone,
  GCSweepStart,
  GCSweepDone,
  GoCreate,
  GoStart,
  GoEnd,
  GoStop,
  GoSched,
  GoPreempt,
  GoSleep,
  GoBlock,
  GoUnblock,
  GoBlockSend,
  GoBlockRecv,
  GoBlockSelect,
  GoBlockSync,
  GoBlockCond,
  GoBlockNet,
  GoSysCall,
  GoSysExit,
  GoSysBlock,
  GoWaiting,
  GoInSyscall,
  HeapAlloc,
  HeapGoal,
  TimerGoroutine,
  FutileWakeup,
  String,
  GoStartLocal,
  GoUnblockLocal,
  GoSysExitLocal,
  GoStartLabel,
  GoBlockGC,
  GCMarkAssistStart,
  GCMarkAssistDone,
  UserTaskCreate,
  UserTaskEnd,
  UserRegion,
  UserLog,
  CPUSample,
};

inline constexpr std::size_t kTypeCount = static_cast<std::size_t>(Type::CPUSample) + 1;

struct TypeSpec {
  std::string_view name;
  std::uint8_t argument_count = 0;  // Without the time delta.
  bool ends_with_stack = false;
  bool is_timed = true;
};

const TypeSpec& spec_of(Type type);

struct Record {
  Type type = Type::Lost;
  std::uint64_t delta = 0;  // Ticks since the batch's previous record.
  std::array<std::uint64_t, 4> arguments{};
  Bytes tail;  // A string's text, a log's message, or all of a stack.

  // Zero if it has none.
  [[nodiscard]] std::uint64_t stack() const {
    const TypeSpec& spec = spec_of(type);
    return spec.ends_with_stack ? arguments[spec.argument_count - 1] : 0;
  }
};

// False if the bytes are no record. The cursor has failed too if they ran out.
bool read_record(ByteCursor& cursor, Record& record);

}  // namespace longpole::go_legacy
