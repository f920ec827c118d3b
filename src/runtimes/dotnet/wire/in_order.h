#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtimes/dotnet/wire/event_pass.h"
#include "runtimes/dotnet/wire/reader.h"
#include "runtimes/dotnet/wire/sorter.h"

namespace longpole::dotnet {

// Reads one stream, and gives each of some passes the events that it wants, in time order.
class InOrder final : nettrace::EventSink {
 public:
  InOrder(nettrace::TypeTable& types, std::span<EventPass* const> passes);

  // Feed it the stream. It skips damage.
  nettrace::Reader& reader() { return reader_; }
  // The stream has ended. Returns whether the order was exact.
  bool finish();

 private:
  enum class Use : std::uint8_t { none, without_stack, whole };

  // Each pass has a sorter of its own, so its answer does not depend on which others run beside it.
  struct Lane {
    explicit Lane(EventPass& its_pass)
        : pass(its_pass), sorter([&its_pass](const nettrace::Event& event) { its_pass.on_event(event); }) {}

    EventPass& pass;
    nettrace::Sorter sorter;
    PerType<Use> uses;
  };

  void begin(const nettrace::TraceHeader& header) override;
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override;
  void on_event(const nettrace::Event& event) override { on_events({&event, 1}); }
  void on_events(std::span<const nettrace::Event> events) override;
  void on_settled(nettrace::Ticks ticks) override;
  void before_stacks_move() override;

  std::vector<Lane> lanes_;
  nettrace::Reader reader_;  // The sorters borrow its stacks.
};

}  // namespace longpole::dotnet
