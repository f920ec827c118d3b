#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtimes/dotnet/wire/event.h"
#include "runtimes/dotnet/wire/per_type.h"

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
  // Spares copying a stack that would be ignored. The stack may come anyway.
  virtual bool wants_stack(const nettrace::EventType& /*type*/) { return true; }

  virtual void on_event(const nettrace::Event& event) = 0;
  // The runtime dropped events. This call can come a little before or after the gap itself.
  virtual void on_lost(std::uint64_t /*events*/) {}
};

// Remembers which types a pass wants.
class WantedTypes {
 public:
  bool by(const EventPass& pass, const nettrace::EventType& type) {
    return answers_.get(type, [&](const nettrace::EventType& asked) { return pass.wants(asked); });
  }

 private:
  PerType<bool> answers_;
};

}  // namespace longpole::dotnet
