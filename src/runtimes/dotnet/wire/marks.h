// The events that we add to a recording. They say how it was made, and what only the traced machine could
// tell.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/byte_writer.h"
#include "base/id.h"
#include "model/tracing_report.h"
#include "runtimes/dotnet/wire/event.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {

// The ids are in saved files.
enum class MarkKind : std::uint8_t {
  window = 2,  // Comes before a traced window's first event. It holds two readings of the trace's clock.
  gap,         // Comes before the first event lost. It holds the same.
  cost,
  on_demand,      // From here on, threads are sampled only some of the time.
  socket_thread,  // Its thread waits for sockets.
  cpu_sample,     // From the kernel. It has a stack, and holds the CPU time that it stands for.
  method_lines,
  stall_begin,  // Until the next stall_end, longpole's own commands may hold the service up.
  stall_end,
  burst_begin,  // Allocations are sampled from here on.
  burst_end,    // Comes after a burst's last sample. It holds how long the burst was, and whether others are
                // planned.
  heap_graph    // The watch is over, and what follows is a heap graph.
};

struct Mark {
  MarkKind kind = MarkKind::window;
  nettrace::Ticks ticks = 0;
  ByteWriter payload;
  ThreadId thread{};
  std::vector<nettrace::Address> stack;

  // The event lasts as long as this mark.
  [[nodiscard]] nettrace::Event event(const nettrace::EventType* type) const {
    return {.type = type, .ticks = ticks, .thread = thread, .stack = stack, .payload = payload.bytes()};
  }
};

nettrace::EventType mark_type(MarkKind kind);
inline bool is_mark(const nettrace::EventType& type, MarkKind kind) {
  return type.id == index_of(kind) && type.provider == kOwnProvider;
}

ByteWriter interval_payload(nettrace::Ticks from, nettrace::Ticks until);

ByteWriter cost_mark_payload(const TracingCost& cost);
std::optional<TracingCost> parse_cost_mark(Bytes payload);

// The source lines of one compiled body of a method.
struct MethodLines {
  struct Row {
    std::uint32_t offset = 0;  // From here on, the body's code is of this line.
    std::uint32_t line = 0;
  };

  nettrace::Address start = 0;
  std::uint32_t size = 0;
  std::string file;
  std::vector<std::uint32_t> await_lines;
  std::vector<Row> rows;  // By offset. Precompiled code has none.

  // Zero if it is not known.
  [[nodiscard]] std::uint32_t line_of_call(nettrace::Address return_address) const;
};

ByteWriter method_lines_payload(const MethodLines& lines);
std::optional<MethodLines> parse_method_lines(Bytes payload);

}  // namespace longpole::dotnet
