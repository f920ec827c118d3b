// All that finding and walking requests keeps about a live goroutine.
#pragma once

#include <cstdint>

#include "base/time.h"
#include "model/path.h"
#include "runtimes/go/goroutine_table.h"
#include "runtimes/go/span_log.h"

namespace longpole::go {

// Where a goroutine is in serving HTTP.
enum class Serving : std::uint8_t {
  unknown,
  idle,
  reading,
  handling,
  began_earlier,  // In a request whose start is not in the trace.
  ignored,
};

struct HttpProgress {
  Nanos start = 0;
  Nanos last_seen = 0;  // In the handler.
  std::uint64_t ordinal = 0;
  StackId handler{};
  std::uint16_t handler_depth = 0;
  Serving serving = Serving::unknown;
  bool named_by_chance = false;
  bool is_http2 = false;
};

struct TracedGoroutine : ScheduledGoroutine {
  static constexpr Nanos kUnseen = -1;

  // The open span, and the one before it.
  Kind kind = Kind::other;
  bool is_assisting = false;
  StackId stack{};
  Nanos since = kUnseen;
  SpanPosition last = kNoSpan;

  // The computation since its last call into the runtime.
  Nanos computed = 0;
  StackId last_call{};
  StackId caught{};

  StackId assist_stack{};
  Nanos created_at = kUnseen;
  Nanos woke_at = kUnseen;  // Or was created.
  Nanos network_ready_at = kUnseen;
  Nanos last_child_exit = kUnseen;
  TracedGoroutine* creator_slot = nullptr;
  std::uint64_t creator_id = 0;

  HttpProgress http;

  // Null once the creator has exited.
  [[nodiscard]] TracedGoroutine* creator() const {
    return creator_slot != nullptr && creator_slot->id == creator_id ? creator_slot : nullptr;
  }
};

}  // namespace longpole::go
