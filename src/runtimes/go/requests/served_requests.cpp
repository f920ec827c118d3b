#include "runtimes/go/requests/served_requests.h"

#include <algorithm>
#include <string>

#include "runtimes/go/symbols/grpc_names.h"

namespace longpole::go {

bool is_route_name(std::string_view task_name) {
  return task_name.size() > 1 && task_name.find('/') != std::string_view::npos;
}

// Every request passes through middleware, so the few that are caught there must not form an endpoint.
StackId ServedRequests::handler_of(const ServedRequest& served) const {
  const StackId handler = traits_.of(served.sighted).handler;
  const Handlers& handlers = traits_.handlers();
  return handlers.is_shared(handler) || (served.request.named_by_chance && handlers.is_middleware(handler))
             ? StackId::none
             : handler;
}

void ServedRequests::finished(const ServedRequest& served) {
  endpoints_.count_served(served.request.end, served.task_name || handler_of(served) != StackId::none);
  if (is_holding()) return held_.push_back(served);
  learn(served);
  pass_on(served);
}

void ServedRequests::release(bool for_good) {
  for (const ServedRequest& served : held_) learn(served);
  for (const ServedRequest& served : held_) pass_on(served);
  may_hold_ -= for_good ? may_hold_ : std::min(may_hold_, held_.size());
  held_ = {};
}

void ServedRequests::learn(const ServedRequest& served) {
  const FunctionId handler = stacks_.function(handler_of(served));
  if (served.request.is_unfinished)
    endpoints_.count_served(served.request.end, served.task_name || handler != FunctionId::none);
  if (handler == FunctionId::none) return;
  Route& route = routes_[handler];
  if (!served.task_name) {
    route.without_task += served.request.began_earlier ? 0 : 1;
    return;
  }
  ++route.with_task;
  if (route.task_names.size() == route.task_names.capacity() ||
      std::ranges::count(route.task_names, *served.task_name) > 0)
    return;
  route.task_names.push_back(*served.task_name);
  if (is_prompt_) route.endpoint.reset();
  TaskName& name = task_names_.try_emplace(*served.task_name, TaskName{handler}).first->second;
  name.is_vague |= name.handler != handler && !is_route_name(endpoints_.name(*served.task_name));
}

bool ServedRequests::is_vague(EndpointId task_name) const {
  const auto known = task_names_.find(task_name);
  return known != task_names_.end() && known->second.is_vague;
}

void ServedRequests::pass_on(const ServedRequest& served) {
  if (const std::optional<Request> request = name(served)) outlet_.finished(*request, served.trail);
}

std::optional<Request> ServedRequests::name(const ServedRequest& served) {
  Request request = served.request;
  request.endpoint = endpoint_of(served);
  if (served.is_taken_over || (served.has_flushed && streams_.are_streams(served.sighted))) {
    endpoints_.count_stream(request.endpoint);
    outlet_.abandon(request.id);
    return std::nullopt;
  }
  endpoints_.list(request.endpoint);
  const bool has_own_name = served.task_name == request.endpoint;
  request.named_by_chance &= !has_own_name;
  if (request.began_earlier || request.is_unfinished) {
    endpoints_.count_partial_served();
    if (has_own_name) endpoints_.note_sign(true);
  } else {
    const Route& route = routes_[stacks_.function(handler_of(served))];
    if (has_own_name || route.with_task == 0 || !route.has_tasks_throughout())
      endpoints_.note_sign(has_own_name);
    if (served.lost_handler && !has_own_name &&
        (handler_of(served) == StackId::none || traits_.handlers().is_middleware(handler_of(served))))
      endpoints_.count_lost_handler();
  }
  return request;
}

// Where routes share a handler, only tasks tell them apart, and they do so only if every request has one.
EndpointId ServedRequests::endpoint_of(const ServedRequest& served) {
  const StackId handler = handler_of(served);
  Route& route = routes_[stacks_.function(handler)];
  const bool is_named_alone = handler == StackId::none || route.has_tasks_throughout();
  if (is_named_alone && served.task_name && !is_vague(*served.task_name)) return *served.task_name;
  if (!route.endpoint) route.endpoint = shared_endpoint(route, handler);
  return *route.endpoint;
}

EndpointId ServedRequests::shared_endpoint(Route& route, StackId handler) {
  const bool has_one_name = route.task_names.size() == 1 && !is_vague(route.task_names.front());
  const EndpointId endpoint = has_one_name ? route.task_names.front() : named_after(handler);
  for (StackId outer = handler; outer != StackId::none;) {
    outer = traits_.of(stacks_.caller(outer)).handler;
    if (!traits_.handlers().is_shared(outer)) endpoints_.add_fallback(endpoint, named_after(outer));
  }
  return endpoint;
}

EndpointId ServedRequests::named_after(StackId handler) {
  const std::string_view function = handler == StackId::none ? "(unnamed)" : stacks_.name(handler);
  const std::string method = grpc_method_of(function);
  return endpoints_.intern(NameSource::handler, method.empty() ? function : method);
}

}  // namespace longpole::go
