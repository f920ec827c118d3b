#include "queries/sources/legacy_go_capture.h"

#include <fmt/format.h>

#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "io/read_to_end.h"
#include "runtimes/go/order/legacy_merger.h"
#include "runtimes/go/wire/legacy_trace.h"

namespace longpole {
namespace {

[[noreturn]] void explain_missing_end(const Input& input, const go_legacy::Trace& trace) {
  const std::string cause =
      fmt::format("the trace from {} is {}, and one from before Go 1.22 has its clock and stacks at its end",
                  input.name(), trace.damaged_batches > 0 ? "damaged" : "cut short");
  if (input.warnings().has(Warning::interrupted))
    throw Error(cause, "Let it finish, or give a shorter --duration.");
  throw Error(cause, input.is_live()
                         ? "Try a shorter --duration, from closer to the service."
                         : "Copy it again, as binary, or save another to its end: curl -o app.trace "
                           "'http://HOST:6060/debug/pprof/trace?seconds=10'");
}

}  // namespace

TraceExtent read_legacy_go_trace(Input& input, go::TracePass& pass) {
  const std::vector<std::uint8_t> bytes =
      read_to_end(input, go_legacy::kMaxTraceBytes, input.name(), "a trace from before Go 1.22");
  go_legacy::Trace trace = go_legacy::index_trace(bytes);
  if (trace.tables.ticks_per_second == 0 || trace.tables.stacks.empty()) explain_missing_end(input, trace);
  input.keep();

  go::LegacyMerger merger(trace);
  trace.tables.legacy_events = &merger;
  Warnings& warnings = input.warnings();
  try {
    pass.replay(trace.tables);
  } catch (const go_trace::OverLimit& limit) {
    warnings.add(Warning::over_limit, std::string(limit.what()) + "; nothing after that was read");
  } catch (const go_trace::Damage& damage) {
    warnings.add(Warning::damaged, std::string(damage.what()) + "; nothing after it was read");
  }
  pass.finish();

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
          .duration = pass.clock().now(),
          .bytes = input.bytes_read(),
          .generations = 1,
          .cpu_samples = pass.cpu_samples(),
          .truncated = warnings.has(Warning::truncated)};
}

}  // namespace longpole
