#include "queries/sources/live_recording.h"

#include <fmt/format.h>

#include <utility>

#include "analysis/profile/profile_type.h"
#include "base/text.h"
#include "queries/latency/dotnet_request_capture.h"
#include "queries/profile/dotnet_profile_capture.h"
#include "queries/profile/go_profile_capture.h"
#include "queries/sources/go_trace_capture.h"

namespace longpole {
namespace {

Recording record_go_trace(SourceOptions source, bool with_cpu_profiler, const CaptureContext& context) {
  source.with_cpu_profiler = with_cpu_profiler;
  Input input(source, context);
  const auto spool = std::make_shared<Spool>();
  input.copy_to(*spool);
  read_go_trace(input, *go::keep_time());
  // The kept copy ends at a whole generation.
  return {input.name(), input.file(), input.file().empty() ? spool : nullptr};
}

Recording record_go(const GoEndpoint& endpoint, const SourceOptions& source, std::string_view type,
                    const CaptureContext& context) {
  if (const std::optional<GoProfileRequest> request = go_profile_request(endpoint, type))
    return fetch_go_profile(endpoint, *request, source.save, context);
  const std::optional<ProfileType> derived = type.empty() ? ProfileType::cpu : profile_type_named(type);
  if (derived && derived != ProfileType::alloc_space)
    return record_go_trace(source, counts_in(*derived, Kind::running), context);
  throw Error(fmt::format("a Go service has no profile of the type {}", shell_word(type)),
              fmt::format("Give --type one of: {}\nOr, from its trace: wall, sync, net, syscall, sched, "
                          "critical-path, gc-triggers",
                          fmt::join(go_profile_types(), ", ")));
}

Recording record_dotnet(ProcessId pid, const SourceOptions& source, std::string_view type,
                        const CaptureContext& context) {
  const std::optional<ProfileType> derived = type.empty() ? ProfileType::cpu : profile_type_named(type);
  if (derived == ProfileType::cpu || derived == ProfileType::wall)
    return record_dotnet_profile(pid, DotnetSamples::threads, source, context);
  if (derived == ProfileType::alloc_space || derived == ProfileType::gc_triggers)
    return record_dotnet_profile(pid, DotnetSamples::allocations, source, context);
  if (derived != ProfileType::critical_path) {
    throw Error(fmt::format("a .NET process has no profile of the type {}", shell_word(type)),
                "Give --type one of: cpu, wall, critical-path, alloc_space, gc-triggers");
  }
  RequestRecording recording = record_dotnet_requests(pid, source, kDefaultMaxOverhead, context);
  return {recording.name, recording.saved, std::move(recording.bytes)};
}

}  // namespace

Recording record_live(const SourceOptions& source, std::string_view type, const CaptureContext& context) {
  if (const std::optional<ProcessId> pid = process_id_of(source))
    return record_dotnet(*pid, source, type, context);
  return record_go(go_endpoint_of(source).value(), source, type, context);
}

}  // namespace longpole
