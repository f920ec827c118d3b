// Every object of a heap at one moment, and which refer to which.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/stacks.h"

namespace longpole {

struct HeapGraph {
  using Node = std::uint32_t;

  static constexpr std::size_t kMaxNodes = 100'000'000;
  static constexpr std::size_t kMaxEdges = 400'000'000;

  // All roles but the first are for nodes that take no memory, and only say why their targets are alive.
  enum class Role : std::uint8_t { object, root_group, static_field, finalizer_queue };

  struct Type {
    std::string name;  // For a static field, the field's own.
    Role role = Role::object;
    Owner owner = Owner::runtime;  // A guess.
    bool is_array = false;
    bool is_callback = false;   // A delegate, as an event has for each subscriber.
    bool is_queue = false;      // A channel or the like, which something should drain.
    bool is_generated = false;  // A closure, whose name says nothing.
  };

  std::vector<Type> types;
  // These three have an entry for each node, and the last has one more.
  std::vector<std::uint32_t> type_of;
  std::vector<std::uint64_t> size_of;
  std::vector<std::uint32_t> first_edge;
  std::vector<Node> edges;
  Node root = 0;

  std::string why_partial;  // Empty if nothing is known to be missing.
  Nanos pause = 0;          // What taking it cost the service, if that is known.

  [[nodiscard]] std::size_t nodes() const { return type_of.size(); }
  [[nodiscard]] const Type& type(Node node) const { return types[type_of[node]]; }
  [[nodiscard]] std::span<const Node> targets(Node node) const {
    return std::span(edges).subspan(first_edge[node], first_edge[node + 1] - first_edge[node]);
  }
};

}  // namespace longpole
