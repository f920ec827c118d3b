// A whole legacy trace, indexed. Its batches have no lengths, and its clock and stacks come last, so none of
// it can be used until all of it is read.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runtimes/go/wire/generation.h"
#include "runtimes/go/wire/legacy_record.h"

namespace longpole::go_legacy {

struct Batch {
  Bytes records;
  std::uint64_t ticks = 0;
  std::uint64_t first_message = 0;  // Its logs' messages are the strings from this id on.
  bool ends_in_damage = false;
};

struct Processor {
  std::uint64_t id = 0;  // All ones for threads that hold none.
  std::vector<Batch> batches;
};

// A goroutine reports its return from a system call only once it has a processor again.
struct SyscallReturn {
  std::uint64_t ticks = 0;
  std::uint64_t goroutine = 0;
  std::uint64_t sequence = 0;
};

// Its views point into the bytes that it was made from.
struct Trace {
  go_trace::Generation tables;  // Without threads. Its frequency is zero if the trace's end is missing.
  std::vector<Processor> processors;
  std::vector<SyscallReturn> syscall_returns;   // In time order.
  std::vector<std::uint64_t> timer_goroutines;  // Sorted. Up to Go 1.13, timers have goroutines of their own.
  std::uint64_t damaged_batches = 0;
  std::uint64_t first_damage_offset = 0;
  std::string limit_passed;  // The first limit that caused something to be left out, or empty.
  bool is_cut = false;       // It stops inside a record, or lacks stacks that its events have.
};

// Told now and then how many bytes the index has, and how many of the trace that is for. It may throw.
using IndexWatch = std::function<void(std::uint64_t index_bytes, std::uint64_t trace_bytes)>;

// `bytes` start with the header. After damage, reading goes on at the next batch.
Trace index_trace(Bytes bytes, const IndexWatch& watch);

// Steps through one processor's events.
class ProcessorCursor {
 public:
  struct Event : Record {
    std::uint64_t ticks = 0;
    std::uint64_t message = 0;  // A log's string id.
  };

  explicit ProcessorCursor(const Processor& processor) : batches_(processor.batches) { advance(); }

  // False at the end.
  bool next() {
    if (!has_upcoming_) return false;
    current_ = upcoming_;
    advance();
    return true;
  }

  [[nodiscard]] const Event& event() const { return current_; }
  [[nodiscard]] bool is_followed_by(Type type) const { return has_upcoming_ && upcoming_.type == type; }

 private:
  void advance();

  std::span<const Batch> batches_;
  ByteCursor rest_{{}};
  std::uint64_t next_message_ = 0;
  bool ends_in_damage_ = false;
  bool has_upcoming_ = false;
  Event current_;
  Event upcoming_;
};

}  // namespace longpole::go_legacy
