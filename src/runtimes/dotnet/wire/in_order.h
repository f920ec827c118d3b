#pragma once

#include <deque>
#include <span>
#include <vector>

#include "runtimes/dotnet/wire/event_pass.h"
#include "runtimes/dotnet/wire/reader.h"
#include "runtimes/dotnet/wire/sorter.h"

namespace longpole::dotnet {

// Gives each of some passes the events that it wants from one stream, in time order.
class InOrder : public nettrace::EventSink {
 public:
  explicit InOrder(std::span<EventPass* const> passes);

  void begin(const nettrace::TraceHeader& header) override;
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override;
  void on_event(const nettrace::Event& event) override;
  void on_settled(nettrace::Ticks ticks) override;
  // The stream has ended. Returns whether the order was exact.
  bool finish();

 private:
  // Each pass has a sorter of its own, so its answer does not depend on which others run beside it.
  struct Lane {
    explicit Lane(EventPass& its_pass)
        : pass(its_pass), sorter([&its_pass](const nettrace::Event& event) { its_pass.on_event(event); }) {}

    EventPass& pass;
    nettrace::Sorter sorter;
    WantedTypes wanted;
  };

  std::deque<Lane> lanes_;
};

}  // namespace longpole::dotnet
