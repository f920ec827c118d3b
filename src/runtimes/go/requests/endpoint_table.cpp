#include "runtimes/go/requests/endpoint_table.h"

#include <algorithm>
#include <string>

#include "base/text.h"

namespace longpole::go {
namespace {

// Health checks and scrapes come at most this often. A shorter trace is judged as if it were this long.
constexpr double kProbesPerSecond = 5;
constexpr Nanos kShortestJudged = 4 * kSecond;
constexpr std::size_t kStreamsNamed = 5;

}  // namespace

EndpointId EndpointTable::intern(NameSource source, std::string_view name) {
  auto& ids = ids_.at(index_of(source));
  if (const auto known = ids.find(name); known != ids.end()) return known->second;
  const bool is_overflow = ids.size() >= kMaxPerSource;
  if (is_overflow) {
    name = "(other endpoints)";
    if (const auto known = ids.find(name); known != ids.end()) return known->second;
  }
  const auto id = id_at<EndpointId>(entries_.size());
  entries_.push_back({.endpoint = {std::string(name)}, .source = source, .is_overflow = is_overflow});
  ids.emplace(entries_.back().endpoint.name, id);
  sink_.name_endpoint(id, name);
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

void EndpointTable::count_served(Nanos end, bool has_name) {
  latest_end_ = std::max(latest_end_, end);
  ++served_;
  named_served_ += has_name ? 1 : 0;
}

void EndpointTable::count_task(EndpointId endpoint) {
  Entry& entry = entries_[index_of(endpoint)];
  ++entry.tasks;
  ++tasks_;
  top_tasks_ += entry.source == NameSource::task ? 1 : 0;
}

void EndpointTable::count_partial_task(EndpointId endpoint) {
  ++entries_[index_of(endpoint)].partial_tasks;
  ++tasks_;
}

// A queue's consumer, or a server of another kind, still answers health checks and scrapes over HTTP.
bool EndpointTable::serves_little_else() const {
  return static_cast<double>(served_) <=
             kProbesPerSecond * in_seconds(std::max(latest_end_, kShortestJudged)) &&
         2 * named_served_ <= tasks_;
}

bool EndpointTable::is_top_level(const Entry& entry) const {
  return entry.source != NameSource::subtask || top_tasks_ == 0 ||
         entry.tasks >= kChildrenOfAServer * entry.parent_changes;
}

bool EndpointTable::lists_tasks(EndpointId endpoint) const {
  const Entry& entry = entries_[index_of(endpoint)];
  return entry.endpoint.listed || (serves_little_else() && is_top_level(entry));
}

RequestCatalog EndpointTable::catalog() {
  RequestCatalog catalog{.signs = signs_,
                         .partial_requests = partial_served_ + (serves_little_else() ? nameless_tasks_ : 0)};
  std::uint64_t ignored = 0;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const Entry& entry = entries_[index];
    Endpoint& endpoint = catalog.endpoints.emplace_back(entry.endpoint);
    endpoint.listed |= entry.tasks + entry.partial_tasks > 0 && lists_tasks(id_at<EndpointId>(index));
    if (!endpoint.listed) {
      endpoint.is_job = is_top_level(entry) && entry.tasks > 0;
      ignored += endpoint.is_job ? entry.tasks : 0;
      continue;
    }
    catalog.signs.tasks |= entry.tasks + entry.partial_tasks > 0;
    catalog.partial_requests += entry.partial_tasks;
    if (entry.is_overflow) warnings_.add(Warning::too_many_endpoints, counted(entry.complete, "request"));
  }
  if (ignored > 0) warnings_.add(Warning::tasks_ignored, counted(ignored, "task"));
  if (lost_handlers_ > 0) warnings_.add(Warning::stacks_cut, counted(lost_handlers_, "request"));
  warn_of_streams();
  return catalog;
}

void EndpointTable::warn_of_streams() {
  std::string detail;
  std::size_t named = 0;
  for (std::size_t index = 0; index < entries_.size() && named <= kStreamsNamed; ++index) {
    const Entry& entry = entries_[index];
    if (entry.streams == 0) continue;
    if (named > 0) detail += ", ";
    detail +=
        ++named > kStreamsNamed ? "and more" : with_commas(entry.streams) + " of " + entry.endpoint.name;
  }
  if (named > 0) warnings_.add(Warning::streams_left_out, detail);
}

}  // namespace longpole::go
