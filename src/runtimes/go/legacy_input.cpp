#include "runtimes/go/legacy_input.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/size.h"
#include "base/text.h"
#include "recording/memory_room.h"
#include "recording/whole_input.h"
#include "runtimes/go/order/legacy_merger.h"
#include "runtimes/go/wire/legacy_trace.h"

namespace longpole::go {
namespace {

// The trace, its index while the lists double, and the analyses, whose memory is bounded.
constexpr std::uint64_t bytes_for_legacy_trace(std::uint64_t size, std::uint64_t index_bytes) {
  return size + 3 * index_bytes + std::min<std::uint64_t>(2 * size, 128'000'000);
}

constexpr WholeInput::Kind kLegacyTraceFile{
    "a trace from before Go 1.22", std::uint64_t{512} << 20,
    [](std::uint64_t size) { return bytes_for_legacy_trace(size, 0); }};

go_legacy::Trace index_if_room(Bytes bytes, const std::string& name) {
  MemoryRoom room(bytes.size());
  return go_legacy::index_trace(bytes, [&](std::uint64_t index_bytes, std::uint64_t indexed) {
    if (room.fits(bytes_for_legacy_trace(bytes.size(), index_bytes))) return;
    room.refuse(bytes_for_legacy_trace(bytes.size(), index_bytes * bytes.size() / indexed), name,
                format_bytes(bytes.size()) + " unpacked", "Or record a shorter one.");
  });
}

[[noreturn]] void explain_missing_end(const Input& input, const go_legacy::Trace& trace) {
  const std::string cause =
      fmt::format("the trace from {} is {}, and one from before Go 1.22 has its clock and stacks at its end",
                  input.name(), trace.damaged_batches > 0 ? "damaged" : "cut short");
  if (input.ended_by(Warning::interrupted))
    throw Error(cause, "Let it finish, or give a shorter --duration.");
  throw Error(cause, input.is_live()
                         ? "Try a shorter --duration, from closer to the service."
                         : "Copy it again, as binary, or save another to its end: curl -o app.trace "
                           "'http://HOST:6060/debug/pprof/trace?seconds=10'");
}

}  // namespace

TraceExtent feed_legacy_trace(Input& input, Sequencer& sequencer) {
  const WholeInput whole(input, kLegacyTraceFile);
  go_legacy::Trace trace = index_if_room(whole.bytes(), input.name());
  if (trace.tables.ticks_per_second == 0 || trace.tables.stacks.empty()) explain_missing_end(input, trace);
  input.keep();

  LegacyMerger merger(trace);
  trace.tables.legacy_events = &merger;
  Warnings& warnings = input.warnings();
  try {
    sequencer.replay(trace.tables);
  } catch (const go_trace::OverLimit& limit) {
    warnings.add(Warning::over_limit, std::string(limit.what()) + "; nothing after that was read");
  } catch (const go_trace::Damage& damage) {
    warnings.add(Warning::damaged, std::string(damage.what()) + "; nothing after it was read");
  }
  sequencer.finish();

  if (!trace.limit_passed.empty()) warnings.add(Warning::over_limit, trace.limit_passed);
  if (trace.damaged_batches > 0) {
    warnings.add(Warning::damaged,
                 fmt::format("{}, the first at byte {}", counted(trace.damaged_batches, "place"),
                             trace.first_damage_offset));
  } else if (merger.breaks() > 0 && trace.limit_passed.empty()) {
    warnings.add(Warning::damaged,
                 "its events fit no possible order in " + counted(merger.breaks(), "place"));
  }
  if (trace.is_cut) warnings.add(Warning::truncated, "some of its stacks are missing");
  return {.version = fmt::format("1.{}", trace.tables.version),
          .duration = sequencer.clock().now(),
          .bytes = input.bytes_read(),
          .generations = 1,
          .cpu_samples = sequencer.cpu_samples(),
          .truncated = trace.is_cut || input.ended_by(Warning::truncated)};
}

}  // namespace longpole::go
