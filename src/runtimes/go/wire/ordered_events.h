// Events that are in order already and name their own goroutine, as those of a legacy trace are once
// translated.
#pragma once

#include <cstdint>
#include <span>

#include "runtimes/go/wire/event_types.h"

namespace longpole::go_trace {

struct OrderedEvent {
  Type type{};
  bool follows_loss = false;  // No state carries over from the events before it.
  Arguments arguments{};
  std::uint64_t ticks = 0;
  std::uint64_t thread = kNoThread;
  std::uint64_t goroutine = 0;  // The goroutine that its thread held before the event, if any.
};

class OrderedEvents {
 public:
  OrderedEvents() = default;
  OrderedEvents(const OrderedEvents&) = delete;
  OrderedEvents& operator=(const OrderedEvents&) = delete;
  virtual ~OrderedEvents() = default;

  // A few thousand events, which last until the next call. Empty at the end.
  virtual std::span<const OrderedEvent> next() = 0;
};

}  // namespace longpole::go_trace
