// Merges the processors of a legacy trace into one order, by time where each goroutine's own order allows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtimes/go/order/legacy_translator.h"
#include "runtimes/go/wire/legacy_trace.h"
#include "runtimes/go/wire/ordered_events.h"

namespace longpole::go {

class LegacyMerger final : public go_trace::OrderedEvents {
 public:
  explicit LegacyMerger(go_legacy::Trace& trace);

  std::span<const go_trace::OrderedEvent> next() override;

  // How often the events fitted no order, so that all state was dropped.
  [[nodiscard]] std::uint64_t breaks() const { return breaks_; }

 private:
  void step();
  void move_on(std::size_t place);

  std::vector<go_trace::OrderedEvent> events_;
  LegacyTranslator translator_;
  std::vector<LegacyStream> streams_;
  std::vector<LegacyStream*> queue_;  // By the time of their next event.
  std::span<const go_legacy::SyscallReturn> returns_;
  std::uint64_t max_skew_;
  std::uint64_t breaks_ = 0;
};

}  // namespace longpole::go
