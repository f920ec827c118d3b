// For a service with no HTTP: each run of an async method that --handler matches counts as a request.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <string>
#include <vector>

#include "base/pattern.h"
#include "model/request.h"
#include "runtimes/dotnet/awaits/async_stacks.h"
#include "runtimes/dotnet/requests/flow_tracker.h"
#include "runtimes/dotnet/requests/unfinished_requests.h"
#include "runtimes/dotnet/walk/path_walker.h"

namespace longpole::dotnet {

class HandlerRuns {
 public:
  HandlerRuns(Pattern handler, AsyncCalls& log, AsyncStacks& names, FlowTracker& flows, History& history,
              RequestSink& sink, Warnings& warnings)
      : handler_(std::move(handler)),
        log_(log),
        names_(names),
        flows_(flows),
        history_(history),
        sink_(sink),
        walker_(history, warnings) {}

  void on_named(const Occurrence& at, std::uint32_t task, TaskName name);
  void on_ended(const Occurrence& at, std::uint32_t task);
  // Events are missing up to here, so the runs under way are partial.
  void forget();

  // A sink that only steers sampling is given all the time before a run's first await, whatever the thread
  // did then.
  void walk_finished(bool is_steering);
  [[nodiscard]] bool has_finished() const { return !finished_.empty(); }
  RequestCatalog finish();
  // Visits the runs that are under way.
  void for_each_unfinished(Nanos until, const OpenRequestVisitor& visit);

  [[nodiscard]] std::uint64_t complete() const { return complete_; }
  // The user's async methods that ran, most frequent first.
  [[nodiscard]] std::vector<std::string> methods_seen() const;

 private:
  struct Run {
    AsyncCallId call{};
    ThreadId thread{};
    Nanos busy_since = 0;
    Nanos first_await = 0;
    StepId stop{};
  };

  struct Method {
    std::uint64_t runs = 0;
    std::optional<bool> matches;
  };

  bool matches(TaskName name);
  std::optional<EndpointId> endpoint_of(const Run& run, FunctionId function);
  bool is_inside_another(AsyncCallId call);
  Nanos start_of(const Run& run, FunctionId function);

  Pattern handler_;
  AsyncCalls& log_;
  AsyncStacks& names_;
  FlowTracker& flows_;
  History& history_;
  RequestSink& sink_;
  PathWalker walker_;
  std::map<TaskName, Method> methods_;
  boost::unordered_flat_map<std::uint32_t, Run> open_;  // By task.
  std::vector<Run> finished_;
  std::map<FunctionId, EndpointId> endpoints_;
  RequestCatalog catalog_;
  std::uint64_t complete_ = 0;
};

}  // namespace longpole::dotnet
