#include "queries/memory/go_collection_capture.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/memory_fanout.h"
#include "queries/sources/go_trace_capture.h"
#include "runtimes/go/memory/collection_finder.h"

namespace longpole {
namespace {

// What a service spends for each byte of its trace, as bench/go-tracing-cost.sh measures it.
constexpr double kTargetNanosPerByte = 54;

}  // namespace

MemoryOrigin read_go_collections(Input& input, StackTable& stacks, MemorySinks sinks) {
  MemoryFanout all;
  all.add(sinks.patient);
  if (sinks.prompt != nullptr) all.add(*sinks.prompt);
  const TraceExtent extent =
      read_go_trace(input, *go::find_collections(stacks, all, input.opened_at(), input.warnings()));

  MemoryOrigin origin{.name = input.name(), .file = input.file()};
  if (input.is_live()) {
    const double bytes_per_nano =
        static_cast<double>(extent.bytes) / static_cast<double>(std::max<Nanos>(extent.duration, 1));
    origin.cpu_share = kTargetNanosPerByte * bytes_per_nano;
    origin.method = fmt::format(
        "The execution trace was on, at {:.2g} MB/s, which costs the service about {:.1f}% of a core.",
        1000 * bytes_per_nano, 100 * *origin.cpu_share);
  }
  return origin;
}

}  // namespace longpole
