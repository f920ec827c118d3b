#include "queries/profile/activity_capture.h"

#include <fmt/format.h>

#include "queries/sources/go_trace_capture.h"
#include "queries/sources/named_nettrace.h"
#include "runtimes/dotnet/events/activity_pass.h"
#include "runtimes/go/events/activity_pass.h"

namespace longpole {

TraceExtent read_activity(Input& input, StackTable& stacks, ActivitySink& sink) {
  Warnings& warnings = input.warnings();
  if (input.format() != Format::nettrace)
    return read_go_trace(input, *go::trace_activity(stacks, sink, warnings));

  NamedFile file(input);
  dotnet::ActivityPass pass(file.code(), stacks, sink, warnings);
  file.replay(pass);
  pass.finish();
  warn_of_losses(file.lost_events(), warnings);
  if (pass.unnamed_share() > 0.01) warnings.add(Warning::unnamed_frames, file.why_unnamed());
  if (pass.native_share() > 0.25)
    warnings.add(Warning::native_time_unsure, fmt::format("{:.0f}% of it", 100 * pass.native_share()));
  TraceExtent extent = file.extent();
  extent.duration = pass.sampled_time();
  return extent;
}

}  // namespace longpole
