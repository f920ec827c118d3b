#include "runtimes/go/requests/endpoint_table.h"

#include <algorithm>
#include <string>

#include "base/text.h"

namespace longpole::go {
namespace {

// A subtask is a step of a request, unless its parent is something like "the server".
constexpr std::uint64_t kChildrenOfAServer = 20;
constexpr std::uint64_t kFewTasks = 100;
constexpr std::size_t kStreamsNamed = 5;

}  // namespace

EndpointId EndpointTable::intern(RequestOrigin origin, std::string_view name) {
  auto& ids = ids_.at(index_of(origin));
  if (const auto known = ids.find(name); known != ids.end()) return known->second;
  const bool is_overflow = ids.size() >= kMaxPerOrigin;
  if (is_overflow) {
    name = "(other endpoints)";
    if (const auto known = ids.find(name); known != ids.end()) return known->second;
  }
  const auto id = id_at<EndpointId>(entries_.size());
  entries_.push_back({.endpoint = {std::string(name), origin, false, {}}, .is_overflow = is_overflow});
  ids.emplace(entries_.back().endpoint.name, id);
  sink_.name_endpoint(id, name, origin);
  return id;
}

void EndpointTable::add_fallback(EndpointId endpoint, EndpointId fallback) {
  auto& fallbacks = entries_[index_of(endpoint)].endpoint.fallbacks;
  if (fallback != endpoint && std::ranges::count(fallbacks, fallback) == 0) fallbacks.push_back(fallback);
}

void EndpointTable::note_parent(EndpointId subtask, std::uint64_t parent) {
  Entry& entry = entries_[index_of(subtask)];
  entry.parent_changes += parent != entry.last_parent ? 1 : 0;
  entry.last_parent = parent;
}

RequestCatalog EndpointTable::catalog() {
  const auto total = [&](auto counts) {
    std::uint64_t sum = 0;
    for (const Entry& entry : entries_) sum += counts(entry) ? entry.complete : 0;
    return sum;
  };
  const auto is_http = [](const Entry& entry) { return entry.endpoint.origin == RequestOrigin::http; };
  const auto is_top_task = [](const Entry& entry) { return entry.endpoint.origin == RequestOrigin::task; };
  const bool has_top_tasks = total(is_top_task) > 0;
  const auto is_task_request = [&](const Entry& entry) {
    if (entry.endpoint.origin != RequestOrigin::subtask) return is_top_task(entry);
    return !has_top_tasks || entry.complete >= kChildrenOfAServer * entry.parent_changes;
  };

  const std::uint64_t tasks = total(is_task_request);
  const std::uint64_t http = total(is_http);
  const bool lists_http = http > 0 && tasks < kFewTasks && tasks * kHttpPerBackgroundTask < http;
  if (lists_http && tasks > 0) warnings_.add(Warning::tasks_ignored, counted(tasks, "task"));

  RequestCatalog catalog;
  catalog.listed_origin = lists_http ? RequestOrigin::http : RequestOrigin::task;
  catalog.partial_requests = nameless_partial_.at(index_of(catalog.listed_origin));
  if (tasks + http == 0) catalog.partial_requests += nameless_partial_.at(index_of(RequestOrigin::http));
  for (const Entry& entry : entries_) {
    Endpoint& endpoint = catalog.endpoints.emplace_back(entry.endpoint);
    endpoint.listed = lists_http ? is_http(entry) : is_task_request(entry);
    if (!endpoint.listed) continue;
    catalog.partial_requests += entry.partial;
    if (entry.is_overflow) warnings_.add(Warning::too_many_endpoints, counted(entry.complete, "request"));
  }
  if (lists_http && lost_handlers_ > 0)
    warnings_.add(Warning::stacks_cut, counted(lost_handlers_, "request"));
  warn_of_streams(catalog, tasks + http > 0);
  return catalog;
}

void EndpointTable::warn_of_streams(const RequestCatalog& catalog, bool has_requests) {
  std::string detail;
  std::size_t named = 0;
  for (std::size_t index = 0; index < entries_.size() && named <= kStreamsNamed; ++index) {
    const Entry& entry = entries_[index];
    if (entry.streams == 0 || (has_requests && !catalog.endpoints[index].listed)) continue;
    if (named > 0) detail += ", ";
    detail +=
        ++named > kStreamsNamed ? "and more" : with_commas(entry.streams) + " of " + entry.endpoint.name;
  }
  if (named > 0) warnings_.add(Warning::streams_left_out, detail);
}

}  // namespace longpole::go
