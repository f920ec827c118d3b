#include "runtimes/runtime.h"

#include <fmt/format.h>

namespace longpole {

TraceInfo Runtime::summarize(Input& input) const {
  const TraceExtent extent = read(input, {}).extent;
  return {.format = std::string(traits_.name),
          .title = fmt::format("{} trace", traits_.label),
          .extent = extent,
          .facts = {{"Duration", format_duration(extent.duration)}}};
}

void Runtime::list_events(Input& input, const EventFilter& /*filter*/, StackTable& /*stacks*/,
                          const std::function<void(const ListedEvent&)>& /*on_event*/) const {
  throw Error(fmt::format("{} is a {} trace, whose events cannot be listed", input.name(), traits_.label),
              "`longpole export --format chrome` gives its timeline.");
}

NoAnswer Runtime::explain_no_requests(const std::string& name, Nanos duration,
                                      const RequestCatalog& /*catalog*/,
                                      const RequestOptions& /*options*/) const {
  return {fmt::format("no requests: {} holds no complete request in its {}", name, format_duration(duration)),
          "Capture while the service has traffic."};
}

NoAnswer Runtime::explain_no_activity(const std::string& name, ProfileType type) const {
  return {fmt::format("{} has no {} events that give {} time", name, traits_.actor, name_of(type)),
          fmt::format("Use --type wall to see all that its {}s did, or record for longer.", traits_.actor)};
}

Owner Runtime::guess_owner(std::string_view /*function*/, std::string_view /*file*/) const {
  return Owner::user;
}

ProfiledRuntime Runtime::describe_profile(const pprof::Profile& /*profile*/) const {
  return {traits_,
          [this](std::string_view function, std::string_view file) { return guess_owner(function, file); }};
}

}  // namespace longpole
