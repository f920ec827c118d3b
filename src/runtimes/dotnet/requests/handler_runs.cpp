#include "runtimes/dotnet/requests/handler_runs.h"

#include <algorithm>

#include "runtimes/dotnet/walk/timeline_gatherer.h"

namespace longpole::dotnet {

bool HandlerRuns::matches(TaskName name) {
  std::optional<bool>& known = methods_[name].matches;
  if (const std::vector<Frame>& methods = names_.candidates(name); !known && !methods.empty()) {
    known = std::ranges::any_of(methods, [this](const Frame& each) {
      return handler_.matches(history_.traits.stacks().name(each.function));
    });
  }
  return known.value_or(false);
}

void HandlerRuns::on_named(const Occurrence& at, std::uint32_t task, TaskName name) {
  if (log_.method_of(name).empty()) return;
  ++methods_[name].runs;
  if (!matches(name)) return;
  if (open_.size() == AsyncCalls::kMaxTasks) forget();
  open_[task] = {log_.call_of(task), at.thread, flows_.busy_since(at), at.time};
}

void HandlerRuns::on_ended(const Occurrence& at, std::uint32_t task) {
  const auto run = open_.find(task);
  if (run == open_.end()) return;
  run->second.stop = flows_.on_request(at, StepType::request_stop);
  finished_.push_back(run->second);
  open_.erase(run);
}

void HandlerRuns::forget() {
  catalog_.partial_requests += open_.size();
  open_.clear();
}

bool HandlerRuns::is_inside_another(AsyncCallId call) {
  const AsyncCall* inner = log_.calls.find(call);
  for (int depth = 0; inner != nullptr && depth < kMostAwaiters; ++depth) {
    const Await* await = log_.awaits.find(inner->awaited_by);
    inner = await == nullptr ? nullptr : log_.calls.find(await->call);
    if (inner != nullptr && matches(inner->name) &&
        handler_.matches(history_.traits.stacks().name(names_.function_of(await->call, kForever))))
      return true;
  }
  return false;
}

// No event marks a method's start. A long time before its first await may have gone on waiting for the job,
// so it counts only as far back as samples show the method.
Nanos HandlerRuns::start_of(const Run& run, FunctionId function) {
  if (run.first_await - run.busy_since < kLongSilence) return run.busy_since;
  std::vector<ThreadState> states;
  history_.states.between(run.thread, run.busy_since, run.first_await, states);
  Nanos start = run.first_await;
  for (const ThreadState& state : states) {
    if (history_.traits.passes_through(state.stack, function)) start = state.first;
  }
  return start;
}

// Nothing if the run turns out to be of another method of that name, or part of another run.
std::optional<EndpointId> HandlerRuns::endpoint_of(const Run& run, FunctionId function) {
  const std::string_view name = history_.traits.stacks().name(function);
  if (function == FunctionId::none || !handler_.matches(name) || is_inside_another(run.call))
    return std::nullopt;
  const auto [endpoint, is_new] = endpoints_.try_emplace(function, id_at<EndpointId>(endpoints_.size()));
  if (is_new) {
    catalog_.endpoints.push_back({std::string(name), true});
    sink_.name_endpoint(endpoint->second, name);
  }
  return endpoint->second;
}

void HandlerRuns::for_each_unfinished(Nanos until, const OpenRequestVisitor& visit) {
  std::vector<StepId> awaits;
  for (const auto& [task, run] : open_) {
    const std::optional<EndpointId> endpoint = endpoint_of(run, names_.function_of(run.call, kForever));
    if (!endpoint || run.first_await >= until) continue;
    awaits.clear();
    for (const AsyncCall* call = log_.calls.find(run.call);
         call != nullptr && awaits.size() < kMostAwaiters;) {
      const Await* await = log_.awaits.find(call->last_await);
      if (await != nullptr) awaits.push_back(await->begin);
      call = await == nullptr ? nullptr : log_.calls.find(await->callee);
    }
    std::ranges::sort(awaits);
    visit({{*endpoint, {task, 1}, run.first_await, until}, 0, awaits});
  }
}

void HandlerRuns::walk_finished(bool is_steering) {
  for (const Run& run : finished_) {
    const Nanos end = history_.steps.find(run.stop)->time;
    const FunctionId function = names_.function_of(run.call, end - run.first_await);
    if (function == FunctionId::none) ++catalog_.partial_requests;
    const std::optional<EndpointId> endpoint = endpoint_of(run, function);
    if (!endpoint) continue;
    const Nanos start = is_steering ? run.busy_since : start_of(run, function);
    offer_and_walk({*endpoint, {++complete_}, start, end}, {start, start, run.stop, run.stop}, history_,
                   walker_, sink_);
  }
  finished_.clear();
}

RequestCatalog HandlerRuns::finish() {
  forget();
  return catalog_;
}

std::vector<std::string> HandlerRuns::methods_seen() const {
  std::vector<std::pair<TaskName, Method>> by_runs(methods_.begin(), methods_.end());
  std::ranges::stable_sort(by_runs, std::greater{}, [](const auto& each) { return each.second.runs; });
  const StackTable& stacks = history_.traits.stacks();
  std::vector<std::string> seen;
  for (const auto& [name, method] : by_runs) {
    for (const Frame& frame : names_.candidates(name)) {
      if (stacks.owner(frame.function) == Owner::user) seen.emplace_back(stacks.name(frame.function));
    }
  }
  return seen;
}

}  // namespace longpole::dotnet
