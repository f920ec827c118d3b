// A synthetic generation that leads from the end of one capture of a process to the start of the next.
//
// Go's reader refuses a trace in which a goroutine or a processor changes state without an event. So the
// bridge ends every goroutine and idles every processor, and then recreates them as the next capture finds
// them. Our own passes recognise it by its label, and skip it.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtimes/go/wire/batch_writer.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

// A bridge's only string, and so the reason that Go's tools give for its waits.
inline constexpr std::string_view kBridgeLabel = "longpole: between two captures";
inline constexpr std::uint64_t kBridgeLabelId = 1;

inline bool is_bridge(const go_trace::Generation& generation) {
  return generation.string(kBridgeLabelId) == kBridgeLabel;
}

// The collector's events are numbered in one series, from a trace's start to its end.
struct CollectorState {
  std::uint64_t sequence = 0;
  bool is_running = false;
};

// Writes the bridge's events, from `ticks` on, and brings `collector` up to date. Throws Damage, before it
// has written anything.
void write_bridge_events(const go_trace::Generation& before, const go_trace::Generation& after,
                         std::uint64_t ticks, CollectorState& collector, go_trace::BatchWriter& writer);

}  // namespace longpole::go
