#include "support/ranked_requests.h"

#include <sstream>
#include <utility>

namespace longpole {

EndpointId RankedRequests::endpoint(const std::string& name, std::vector<EndpointId> fallbacks) {
  catalog_.endpoints.push_back({name, true, std::move(fallbacks)});
  return id_at<EndpointId>(catalog_.endpoints.size() - 1);
}

void RankedRequests::add(int count, const std::vector<Step>& steps, EndpointId to, bool by_chance) {
  Path path{.slacks = {kForever}};
  Nanos end = 0;
  for (const Step& step : steps) {
    const auto index = static_cast<std::uint32_t>(path.links.size());
    if (!step.waiter.empty())
      path.links.push_back({.kind = Kind::lock, .wait_on = step.held, .stack = intern(step.waiter)});
    const bool is_hogged = step.kind == Kind::runnable;
    if (is_hogged) path.links.push_back({.kind = Kind::runnable});
    const Role role = step.waiter.empty() ? Role::request : Role::waited_for;
    path.links.push_back({.role = is_hogged ? Role::caused_by : role,
                          .kind = is_hogged ? Kind::running : step.kind,
                          .wait_on = step.wait_on,
                          .stack = intern(step.frames),
                          .release = intern(step.release)});
    path.segments.push_back({end, end + step.time, index,
                             static_cast<std::uint32_t>(path.links.size()) - index,
                             static_cast<std::uint32_t>(path.slacks.size()), step.calls});
    path.slacks.push_back(step.slack);
    end += step.time;
  }
  for (int added = 0; added < count; ++added) {
    const Request request{to, {++last_id_}, now_, now_ + end, by_chance};
    now_ += are_simultaneous_ ? 0 : end;
    if (!collector_.offer(request)) continue;
    collector_.take(request, path, {});
    ++walked_;
  }
}

std::vector<std::string> RankedRequests::names(const std::vector<StackId>& frames) const {
  std::vector<std::string> all;
  all.reserve(frames.size());
  for (const StackId frame : frames) all.emplace_back(enclosing_label(stacks_, frame));
  return all;
}

StackId RankedRequests::intern(const std::string& frames) {
  StackId stack{};
  std::istringstream words(frames);
  for (std::string name; words >> name;) {
    const FunctionFacts facts{name.starts_with("lib") ? Owner::standard_library : Owner::user,
                              std::string_view(name).substr(0, name.find(".func")), name.ends_with("?")};
    stack = stacks_.intern({stack, stacks_.intern_function(name, "", facts)});
  }
  return stack;
}

}  // namespace longpole
