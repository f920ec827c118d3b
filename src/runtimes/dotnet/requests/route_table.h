// Groups requests into endpoints such as "GET /orders/{id}". Only a controller's events hold its
// route's template. Any other is rebuilt from the path and the values that routing found in it. A request
// without those values is matched to a template seen earlier, or else named by the shape of its path.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/warnings.h"
#include "model/request.h"
#include "runtimes/dotnet/requests/route_template.h"

namespace longpole::dotnet {

class RouteTable {
 public:
  static constexpr std::size_t kMaxEndpoints = 1000;

  explicit RouteTable(Warnings& warnings) : warnings_(warnings) {}

  EndpointId routed(std::string_view method, const std::vector<RouteSegment>& route);
  EndpointId unrouted(std::string_view method, std::string_view path);
  // For requests whose path is unknown.
  EndpointId named(std::string_view name);

  [[nodiscard]] const std::vector<Endpoint>& endpoints() const { return endpoints_; }

 private:
  using NodeId = std::uint32_t;
  static constexpr NodeId kRoot = 0;

  struct Node {
    NodeId parent = kRoot;
    std::string label;
    boost::unordered_flat_map<std::string, NodeId> children;  // In lower case, as routing ignores case.
    NodeId parameter = kRoot;                                 // The child that takes any segment.
    NodeId recent = kRoot;  // The child that was last found, which is tried first.
    bool takes_rest = false;
    std::optional<EndpointId> endpoint;
  };
  // Guesses get less room, so that a scanner's paths cannot crowd out the real routes.
  struct Limits {
    std::size_t children = 0;
    std::size_t nodes = 0;
    std::size_t endpoints = 0;
  };

  [[nodiscard]] std::optional<NodeId> find(NodeId parent, std::string_view label) const;
  std::optional<NodeId> child(NodeId parent, std::string_view label, Limits limits);
  std::optional<NodeId> guess_child(NodeId parent, std::string_view segment, Limits limits);
  EndpointId endpoint_at(std::optional<NodeId> node, Limits limits);

  Warnings& warnings_;
  std::deque<Node> nodes_{1};
  std::vector<Endpoint> endpoints_;
  std::optional<EndpointId> overflow_;
};

}  // namespace longpole::dotnet
