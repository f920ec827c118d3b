#include "runtimes/dotnet/requests/route_table.h"

#include <algorithm>

#include "base/lower_case.h"

namespace longpole::dotnet {
namespace {

constexpr std::size_t kMaxPathSegments = 16;
constexpr std::size_t kLongestLabel = 128;
// After this many different names at one place in unrouted paths, the rest become "{*}": they are
// probably values, not routes.
constexpr std::size_t kMaxGuessedNames = 40;
constexpr std::string_view kGuessedId = "{id}";
constexpr std::string_view kAnySegment = "{*}";

}  // namespace

std::optional<RouteTable::NodeId> RouteTable::find(NodeId parent, std::string_view label) const {
  const auto known = nodes_[parent].children.find(lower_case(label.substr(0, kLongestLabel)));
  return known == nodes_[parent].children.end() ? std::nullopt : std::optional(known->second);
}

// Past the limit on children, all new labels share one "{*}" child.
std::optional<RouteTable::NodeId> RouteTable::child(NodeId parent, std::string_view label, Limits limits) {
  NodeId& recent = nodes_[parent].recent;
  if (recent != kRoot && nodes_[recent].label == label) return recent;
  if (const auto known = find(parent, label)) return recent = *known;
  if (label != kAnySegment && nodes_[parent].children.size() >= limits.children)
    return child(parent, kAnySegment, limits);
  if (nodes_.size() >= limits.nodes) return std::nullopt;
  label = label.substr(0, kLongestLabel);
  const auto id = static_cast<NodeId>(nodes_.size());
  nodes_.push_back({.parent = parent, .label = std::string(label)});
  nodes_[parent].children.emplace(lower_case(label), id);
  return id;
}

std::optional<RouteTable::NodeId> RouteTable::guess_child(NodeId parent, std::string_view segment,
                                                          Limits limits) {
  if (const auto known = find(parent, segment)) return known;
  if (nodes_[parent].parameter != kRoot) return nodes_[parent].parameter;
  return child(parent, looks_like_id(segment) ? kGuessedId : segment, limits);
}

EndpointId RouteTable::routed(std::string_view method, const std::vector<RouteSegment>& route) {
  constexpr Limits kLimits{200, 20'000, kMaxEndpoints};
  std::optional<NodeId> node = child(kRoot, method, kLimits);
  std::size_t depth = 0;
  for (const RouteSegment& segment : route) {
    if (!node || ++depth > kMaxPathSegments) break;
    const NodeId parent = *node;
    node = child(parent, segment.text, kLimits);
    if (!node || !segment.has_parameter) continue;
    nodes_[parent].parameter = *node;
    nodes_[*node].takes_rest |= segment.takes_rest;
  }
  return endpoint_at(node, kLimits);
}

EndpointId RouteTable::unrouted(std::string_view method, std::string_view path) {
  constexpr Limits kLimits{kMaxGuessedNames, 10'000, kMaxEndpoints / 2};
  std::optional<NodeId> node = child(kRoot, method, kLimits);
  std::size_t depth = 0;
  for (const RouteSegment& segment : split_path(path)) {
    if (!node || nodes_[*node].takes_rest || ++depth > kMaxPathSegments) break;
    node = guess_child(*node, segment.text, kLimits);
  }
  return endpoint_at(node, kLimits);
}

EndpointId RouteTable::named(std::string_view name) {
  const auto known = std::ranges::find(endpoints_, name, &Endpoint::name);
  const auto id = id_at<EndpointId>(static_cast<std::size_t>(known - endpoints_.begin()));
  if (known == endpoints_.end()) endpoints_.push_back({std::string(name), true});
  return id;
}

EndpointId RouteTable::endpoint_at(std::optional<NodeId> node, Limits limits) {
  if (const std::optional<EndpointId> known = node ? nodes_[*node].endpoint : std::nullopt) return *known;
  const auto next = id_at<EndpointId>(endpoints_.size());
  if (!node || endpoints_.size() >= limits.endpoints) {
    warnings_.add(Warning::too_many_endpoints);
    if (!overflow_) endpoints_.push_back({"(other endpoints)", true});
    overflow_ = overflow_.value_or(next);
    return *overflow_;
  }
  std::string path;
  NodeId at = *node;
  for (; nodes_[at].parent != kRoot; at = nodes_[at].parent) path.insert(0, "/" + nodes_[at].label);
  endpoints_.push_back({nodes_[at].label + " " + (path.empty() ? "/" : path), true});
  nodes_[*node].endpoint = next;
  return next;
}

}  // namespace longpole::dotnet
