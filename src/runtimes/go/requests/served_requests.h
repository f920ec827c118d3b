// Names the requests that a server took in, by their tasks or their handlers, and passes them on.
//
// A tracing library opens a task for only some requests, so what a task is called goes for all the requests
// of its handler. Which function is the handler can also take a few requests to show. So the first requests
// are held back, and named together.
#pragma once

#include <boost/container/static_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <string_view>
#include <vector>

#include "runtimes/go/requests/request_outlet.h"
#include "runtimes/go/requests/streams.h"

namespace longpole::go {

struct ServedRequest {
  Request request;  // Without its endpoint.
  Trail trail = kNoSpan;
  StackId sighted{};
  std::optional<EndpointId> task_name;
  bool has_flushed = false;
  bool is_taken_over = false;
  bool lost_handler = false;
};

// Such as "GET /cart" or "shop.Stock/Reserve", unlike "GET" or "server".
bool is_route_name(std::string_view task_name);

class ServedRequests {
 public:
  // A `prompt` reader cannot wait for names, and would rather have a handler renamed than keep a worse name.
  ServedRequests(const StackTraitsTable& traits, const Streams& streams, EndpointTable& endpoints,
                 RequestOutlet& outlet, bool is_prompt)
      : stacks_(traits.stacks()),
        traits_(traits),
        streams_(streams),
        endpoints_(endpoints),
        outlet_(outlet),
        is_prompt_(is_prompt) {}

  void finished(const ServedRequest& served);
  // Counts a request that is open where the trace ends. Call it for all of them before release().
  void note_unfinished(const ServedRequest& served) { learn(served); }
  // Returns nothing for a stream.
  std::optional<Request> name(const ServedRequest& served);
  // The same for a request that goes on, and is not counted yet.
  EndpointId endpoint_of(const ServedRequest& served);

  [[nodiscard]] bool is_holding() const { return may_hold_ > 0; }
  [[nodiscard]] bool is_full() const { return held_.size() >= may_hold_; }
  // Passes on those that are held. Unless it is `for_good`, the next ones may be held too.
  void release(bool for_good);

 private:
  static constexpr std::size_t kMostHeld = 4096;
  static constexpr std::uint64_t kTasksPerMissingOne = 20;

  struct Route {
    std::uint64_t with_task = 0;
    std::uint64_t without_task = 0;
    boost::container::static_vector<EndpointId, 2> task_names;
    std::optional<EndpointId> endpoint;  // For the requests that are not named by their own tasks.

    // A request can pass the middleware just before tracing starts, and so lack the task that all others
    // have.
    [[nodiscard]] bool has_tasks_throughout() const {
      return kTasksPerMissingOne * without_task <= with_task;
    }
  };
  struct TaskName {
    FunctionId handler{};
    bool is_vague = false;  // It is no route's name, and several handlers have it.
  };

  [[nodiscard]] StackId handler_of(const ServedRequest& served) const;
  void learn(const ServedRequest& served);
  void pass_on(const ServedRequest& served);
  [[nodiscard]] bool is_vague(EndpointId task_name) const;
  EndpointId shared_endpoint(Route& route, StackId handler);
  EndpointId named_after(StackId handler);

  const StackTable& stacks_;
  const StackTraitsTable& traits_;
  const Streams& streams_;
  EndpointTable& endpoints_;
  RequestOutlet& outlet_;
  bool is_prompt_;
  std::size_t may_hold_ = kMostHeld;
  std::vector<ServedRequest> held_;
  boost::unordered_flat_map<FunctionId, Route> routes_;  // By handler.
  boost::unordered_flat_map<EndpointId, TaskName> task_names_;
};

}  // namespace longpole::go
