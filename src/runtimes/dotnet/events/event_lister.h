// The pass that spells out a trace's events, in order.
#pragma once

#include <functional>
#include <unordered_map>

#include "model/listed_event.h"
#include "runtimes/dotnet/symbols/stack_namer.h"
#include "runtimes/dotnet/wire/event_pass.h"

namespace longpole::dotnet {

class EventLister : public EventPass {
 public:
  EventLister(const EventFilter& filter, StackNamer& namer, std::function<void(const ListedEvent&)> on_event)
      : filter_(filter), namer_(namer), on_event_(std::move(on_event)) {}

  void begin(const nettrace::TraceHeader& header) override;
  [[nodiscard]] bool wants(const nettrace::EventType& /*type*/) const override { return true; }
  void on_event(const nettrace::Event& event) override;

 private:
  const nettrace::EventType& described_type(const nettrace::EventType& type);
  void list(const nettrace::Event& event, Nanos time);

  EventFilter filter_;
  StackNamer& namer_;
  std::function<void(const ListedEvent&)> on_event_;
  nettrace::TraceHeader header_;
  Nanos since_ = -kForever;
  Nanos until_ = kForever;
  EventKinds kinds_;
  std::unordered_map<std::uint32_t, nettrace::EventType> described_;
};

}  // namespace longpole::dotnet
