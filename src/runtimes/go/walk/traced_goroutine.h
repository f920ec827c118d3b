// All that finding and walking requests keeps about a live goroutine.
#pragma once

#include <cstdint>

#include "base/time.h"
#include "model/path.h"
#include "model/request.h"
#include "runtimes/go/order/goroutine_table.h"
#include "runtimes/go/walk/span_log.h"

namespace longpole::go {

// Where a goroutine is in serving HTTP.
enum class Serving : std::uint8_t {
  unknown,
  idle,
  reading,
  awaiting,  // The next request starts when the goroutine is woken.
  handling,
  began_earlier,  // In a request whose start is not in the trace.
  ignored,
};

struct HttpProgress {
  Nanos start = 0;
  Nanos last_seen = 0;  // When it was last seen in the handler.

  // Since when the handler has had the connection to itself, or has been flushing its response.
  Nanos streams_since = kForever;
  Nanos last_flush = 0;
  std::uint64_t task = 0;  // The trace task that marks the request, if one does.
  StackId sighted{};       // The stack that shows its handler best.
  StackId before_run{};    // With --handler: the last call outside a run.
  std::uint32_t ordinal = 0;
  std::uint16_t handler_depth : 12 = 0;
  std::uint16_t flushes : 4 = 0;
  Serving serving = Serving::unknown;

  bool named_by_chance : 1 = false;
  bool is_http2 : 1 = false;
  bool is_taken_over : 1 = false;
  bool lost_handler : 1 = false;  // The limit on stack depth cut the handler's frame off.
  bool has_idled : 1 = false;     // After a flush it has waited for a timer or for news.
  bool looks_like_stream : 1 = false;
  bool has_several_tasks : 1 = false;

  [[nodiscard]] bool is_in_request() const {
    return serving == Serving::handling || serving == Serving::began_earlier;
  }
  [[nodiscard]] bool has_flushed() const { return streams_since != kForever; }
};

struct TracedGoroutine : ScheduledGoroutine {
  static constexpr Nanos kUnseen = -1;

  // The open span, and the one before it.
  Kind kind = Kind::other;
  bool is_assisting = false;
  bool is_timer = false;  // A timer started it, as it does at a context's deadline.
  StackId stack{};
  Nanos since = kUnseen;
  SpanPosition last = kNoSpan;

  // The computation since its last call into the runtime.
  Nanos computed = 0;
  StackId last_call{};
  StackId caught{};

  StackId assist_stack{};
  StackId created_by{};
  Nanos created_at = kUnseen;
  Nanos woke_at = kUnseen;  // When it was last woken, or created.
  Nanos network_ready_at = kUnseen;
  Nanos last_child_exit = kUnseen;
  TracedGoroutine* creator_slot = nullptr;
  GoroutineId creator_id{};
  // The goroutine's live children, as a linked list.
  TracedGoroutine* youngest_child = nullptr;
  TracedGoroutine* elder = nullptr;
  TracedGoroutine* younger = nullptr;

  HttpProgress http;

  [[nodiscard]] RequestId request_id() const {
    return {index_of(id), http.serving == Serving::began_earlier ? RequestId::kBeforeTheFirst : http.ordinal};
  }

  // The goroutine whose request this one works for: itself, or one of its creators. Null if there is none.
  [[nodiscard]] TracedGoroutine* server() {
    constexpr int kMaxAncestors = 8;
    TracedGoroutine* ancestor = this;
    for (int steps = 0; ancestor != nullptr && steps < kMaxAncestors; ++steps) {
      if (ancestor->http.is_in_request()) return ancestor;
      TracedGoroutine* next = ancestor->creator();
      // A goroutine left over from an earlier request on the connection is not part of this one.
      if (next != nullptr && next->http.start > ancestor->created_at) break;
      ancestor = next;
    }
    return nullptr;
  }

  // Null once the creator has exited.
  [[nodiscard]] TracedGoroutine* creator() const {
    return creator_slot != nullptr && creator_slot->id == creator_id ? creator_slot : nullptr;
  }
};

}  // namespace longpole::go
