#pragma once

#include <cstdint>

#include "runtimes/dotnet/wire/event.h"

namespace longpole::dotnet {

// One pass over the events of a process, in time order, for some purpose.
class EventPass {
 public:
  EventPass() = default;
  EventPass(const EventPass&) = delete;
  EventPass& operator=(const EventPass&) = delete;
  virtual ~EventPass() = default;

  // Comes once, before any event.
  virtual void begin(const nettrace::TraceHeader& header) = 0;
  // Spares the work of sorting events that would be ignored.
  [[nodiscard]] virtual bool wants(const nettrace::EventType& type) const = 0;
  // Spares copying a stack that would be ignored. It is asked for each event, and the stack may come anyway.
  virtual bool wants_stack(const nettrace::EventType& /*type*/) { return true; }
  // Likewise for their stacks, which are most of their bytes.
  [[nodiscard]] virtual bool wants_stack(const nettrace::EventType& /*type*/) const { return true; }
  virtual void on_event(const nettrace::Event& event) = 0;
  // The runtime dropped events. The news can come a little before or after the gap itself.
  virtual void on_lost(std::uint64_t /*events*/) {}
};

}  // namespace longpole::dotnet
