#pragma once

#include "runtimes/dotnet/wire/event_pass.h"
#include "runtimes/dotnet/wire/reader.h"
#include "runtimes/dotnet/wire/sorter.h"

namespace longpole::dotnet {

// Gives a pass the events of one stream in time order.
class InOrder : public nettrace::EventSink {
 public:
  explicit InOrder(EventPass& pass)
      : pass_(pass), sorter_([&pass](const nettrace::Event& event) { pass.on_event(event); }) {}

  void begin(const nettrace::TraceHeader& header) override { pass_.begin(header); }
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override { return pass_.wants(type); }
  void on_event(const nettrace::Event& event) override {
    nettrace::Event wanted = event;
    if (!pass_.wants_stack(*event.type)) wanted.stack = {};
    sorter_.add(wanted);
  }
  void on_settled(nettrace::Ticks ticks) override { sorter_.release_through(ticks); }

  // The stream has ended. Returns whether the order was exact.
  bool finish() {
    sorter_.release_all();
    return !sorter_.misordered();
  }

 private:
  EventPass& pass_;
  nettrace::Sorter sorter_;
};

}  // namespace longpole::dotnet
