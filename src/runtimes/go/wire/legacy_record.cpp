#include "runtimes/go/wire/legacy_record.h"

#include <algorithm>

namespace longpole::go_legacy {
namespace {

constexpr std::array<TypeSpec, kTypeCount> kSpecs{{
    {},
    {"Batch", 2, false, false},  // Processor, ticks.
    {"Frequency", 1, false, false},
    {"Stack", 0, false, false},
    {"Gomaxprocs", 2, true},
    {"ProcStart", 1},  // Thread.
    {"ProcStop"},
    {"GCStart", 2, true},  // Sequence.
    {"GCDone"},
    {"STWStart", 1},  // Kind.
    {"STWDone"},
    {"GCSweepStart", 1, true},
    {"GCSweepDone", 2},     // Bytes swept and reclaimed.
    {"GoCreate", 3, true},  // Goroutine, its entry.
    {"GoStart", 2},         // Goroutine, sequence.
    {"GoEnd"},
    {"GoStop", 1, true},
    {"GoSched", 1, true},
    {"GoPreempt", 1, true},
    {"GoSleep", 1, true},
    {"GoBlock", 1, true},
    {"GoUnblock", 3, true},  // Goroutine, sequence.
    {"GoBlockSend", 1, true},
    {"GoBlockRecv", 1, true},
    {"GoBlockSelect", 1, true},
    {"GoBlockSync", 1, true},
    {"GoBlockCond", 1, true},
    {"GoBlockNet", 1, true},
    {"GoSysCall", 1, true},
    {"GoSysExit", 3},  // Goroutine, sequence, the ticks when the call returned.
    {"GoSysBlock"},
    {"GoWaiting", 1},
    {"GoInSyscall", 1},
    {"HeapAlloc", 1},
    {"HeapGoal", 1},
    {"TimerGoroutine", 1, false, false},
    {"FutileWakeup"},
    {"String", 1, false, false},  // Id.
    {"GoStartLocal", 1},
    {"GoUnblockLocal", 2, true},
    {"GoSysExitLocal", 2},
    {"GoStartLabel", 3},  // Goroutine, sequence, label.
    {"GoBlockGC", 1, true},
    {"GCMarkAssistStart", 1, true},
    {"GCMarkAssistDone"},
    {"UserTaskCreate", 4, true},  // Task, parent, name.
    {"UserTaskEnd", 2, true},
    {"UserRegion", 4, true},  // Task, 0 to begin or 1 to end, name.
    {"UserLog", 3, true},     // Task, category.
    {"CPUSample", 4, true},   // Ticks, processor, goroutine.
}};

// With this many numbers, a record gives its length in bytes first.
constexpr unsigned kCountWithLength = 4;
// The runtime's buffer, which no record outgrows.
constexpr std::uint64_t kMaxRecordSize = 64 << 10;

bool take_sized(ByteCursor& cursor, Bytes& taken) {
  const std::uint64_t size = cursor.varint();
  if (size > kMaxRecordSize) return false;
  taken = cursor.take(size);
  return cursor.ok();
}

bool read_numbers(ByteCursor& cursor, const TypeSpec& spec, Record& record) {
  if (spec.is_timed) record.delta = cursor.varint();
  for (std::size_t i = 0; i < spec.argument_count; ++i) record.arguments[i] = cursor.varint();
  return cursor.ok();
}

}  // namespace

const TypeSpec& spec_of(Type type) {
  return kSpecs[static_cast<std::size_t>(type)];
}

bool read_record(ByteCursor& cursor, Record& record) {
  const unsigned first = cursor.byte();
  const unsigned count = (first >> 6) + 1;
  if ((first & 0x3f) == 0 || (first & 0x3f) >= kTypeCount) return false;
  record = {static_cast<Type>(first & 0x3f)};
  if (record.type == Type::Stack) return count == kCountWithLength && take_sized(cursor, record.tail);

  const TypeSpec& spec = spec_of(record.type);
  if (count != std::min(spec.argument_count + (spec.is_timed ? 1U : 0U), kCountWithLength)) return false;
  if (count == kCountWithLength) {
    Bytes body;
    if (!take_sized(cursor, body)) return false;
    ByteCursor numbers(body);
    if (!read_numbers(numbers, spec, record) || !numbers.at_end()) return false;
  } else if (!read_numbers(cursor, spec, record)) {
    return false;
  }
  return (record.type != Type::String && record.type != Type::UserLog) || take_sized(cursor, record.tail);
}

}  // namespace longpole::go_legacy
