#include "runtimes/dotnet/heap/heap_graph_pass.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "base/utf16.h"
#include "runtimes/dotnet/heap/heap_types.h"
#include "runtimes/dotnet/memory/collection_tracker.h"

namespace longpole::dotnet {
namespace {

constexpr std::uint32_t kWeakRoot = 2;
constexpr std::uint64_t kLargestObject = std::uint64_t{1} << 36;
// Beyond what the graph takes: a reference is first held as an address, and a dependent handle in a tree.
constexpr std::uint64_t kBytesPerHeldTarget = 4;
constexpr std::uint64_t kBytesPerHeldRoot = 100;

const char* root_group_of(std::uint8_t kind) {
  switch (kind) {
    case 0: return "[local vars]";
    case 1: return "[finalizer Handles]";
    default: return "[strong Handles]";
  }
}

// Finds an object by its address.
class AddressIndex {
 public:
  explicit AddressIndex(std::deque<Address> addresses) {
    sorted_.reserve(addresses.size());
    for (; !addresses.empty(); addresses.pop_front()) sorted_.emplace_back(addresses.front(), sorted_.size());
    std::ranges::sort(sorted_);
  }

  // The walk leaves out constant strings and types, so a reference to one leads nowhere.
  [[nodiscard]] std::optional<HeapGraph::Node> find(Address address) const {
    const auto found = std::ranges::lower_bound(sorted_, address, {}, &Entry::first);
    return found != sorted_.end() && found->first == address ? std::optional(found->second) : std::nullopt;
  }

 private:
  using Entry = std::pair<Address, HeapGraph::Node>;

  std::vector<Entry> sorted_;
};

template <class Value>
Value take_front(std::deque<Value>& values) {
  const Value front = values.front();
  values.pop_front();
  return front;
}

}  // namespace

bool HeapGraphPass::wants(const nettrace::EventType& type) const {
  using enum EventKind;
  const EventKind kind = kind_of(type);
  return kind == gc_start || kind == gc_end || kind == module_rundown ||
         (kind >= bulk_types && kind <= bulk_statics);
}

void HeapGraphPass::on_event(const nettrace::Event& event) {
  const EventKind kind = kinds_(*event.type);
  PayloadCursor payload(event, header_.pointer_size);
  const Nanos time = header_.since_start(event.ticks);
  if (kind == EventKind::gc_start) {
    const std::optional<GcStart> start = parse_gc_start(payload);
    if (!start || start->is_background || start->generation < kOldestGeneration) return;
    started_ = start->number;
    started_at_ = time;
  } else if (kind == EventKind::gc_end) {
    if (walk_.has_ended || payload.u32() != walk_.collection) return;
    walk_.has_ended = true;
    walk_.pause = time - walk_.began;
  } else if (kind == EventKind::module_rundown) {
    const std::uint64_t module = payload.u64();
    payload.take(16);  // Its assembly, and flags.
    modules_[module] = read_utf16(payload);
  } else if (kind == EventKind::bulk_types) {
    on_types(payload);
  } else {
    if (walk_.collection != started_) walk_ = {.collection = started_, .began = started_at_};
    kind == EventKind::bulk_statics ? on_statics(payload) : on_series(kind, payload);
  }
}

std::uint32_t HeapGraphPass::type_index(std::uint64_t id) {
  const auto [entry, is_new] = type_indexes_.try_emplace(id, types_.size());
  if (is_new) types_.push_back({"(unnamed type)"});
  return entry->second;
}

void HeapGraphPass::on_types(PayloadCursor payload) {
  std::uint32_t count = payload.u32();
  payload.skip_runtime_id();
  for (; count > 0 && payload.ok(); --count) {
    const std::uint64_t id = payload.u64();
    const std::uint64_t module = payload.u64();
    payload.take(9);  // Its token, flags and kind.
    std::string name = read_utf16(payload);
    payload.take(std::uint64_t{8} * payload.u32());  // Its arguments, which are in the name too.
    if (payload.ok() && !name.empty()) types_[type_index(id)] = {std::move(name), module};
  }
}

void HeapGraphPass::on_statics(PayloadCursor payload) {
  std::uint32_t count = payload.u32();
  payload.u64();  // The application domain.
  payload.skip_runtime_id();
  for (; count > 0 && payload.ok(); --count) {
    payload.u64();  // Where the field is.
    const Address object = payload.u64();
    payload.take(12);  // The object's type, and flags.
    std::string field = read_utf16(payload);
    walk_.size.other_bytes += HeapTypes::bytes_for(field);
    if (payload.ok() && has_room()) walk_.kept.statics.emplace_back(std::move(field), object);
  }
}

void HeapGraphPass::on_series(EventKind kind, PayloadCursor payload) {
  const std::uint32_t index = payload.u32();
  if (std::exchange(walk_.next_index[kind], index + 1) != index) ++walk_.lost_events;
  std::uint32_t count = payload.u32();
  payload.skip_runtime_id();
  // No entry is smaller than a pointer, so a larger count is damage.
  if (std::uint64_t{count} * header_.pointer_size > payload.rest().size()) ++walk_.lost_events;
  if (walk_.lost_events > 0) return;

  if (kind == EventKind::bulk_nodes) {
    walk_.size.objects += count;
  } else if (kind == EventKind::bulk_edges) {
    walk_.size.references += count;
    walk_.size.other_bytes += kBytesPerHeldTarget * count;
  } else {
    walk_.size.other_bytes += kBytesPerHeldRoot * count;
  }
  if (!has_room()) return;
  for (; count > 0 && payload.ok(); --count) read_entry(kind, payload);
  if (!payload.ok()) ++walk_.lost_events;
}

// Without room the rest is only counted, so that the error can say what the whole graph needs.
bool HeapGraphPass::has_room() {
  if (walk_.size.fits(room_)) return true;
  if (!std::exchange(walk_.is_dropped, true)) walk_.kept = {};
  return false;
}

void HeapGraphPass::read_entry(EventKind kind, PayloadCursor& payload) {
  const Address address = payload.pointer();
  if (kind == EventKind::bulk_nodes) {
    walk_.kept.addresses.push_back(address);
    walk_.kept.sizes.push_back(std::min(payload.u64(), kLargestObject));
    walk_.kept.types.push_back(type_index(payload.u64()));
    walk_.kept.edge_counts.push_back(static_cast<std::uint32_t>(payload.u64()));
  } else if (kind == EventKind::bulk_edges) {
    payload.u32();  // Meant for the field, and always zero.
    walk_.kept.targets.push_back(address);
  } else if (kind == EventKind::bulk_roots) {
    const char* group = root_group_of(payload.byte());
    if ((payload.u32() & kWeakRoot) == 0) walk_.kept.roots[group].push_back(address);
    payload.skip_pointers(1);
  } else if (kind == EventKind::bulk_dependents) {
    walk_.kept.dependents.emplace_back(address, payload.pointer());
    payload.skip_pointers(1);
  }
}

void HeapGraphPass::check_whole(const std::string& name) {
  walk_.size.check(room_, name);
  if (!has_walk() && walk_.lost_events == 0)
    throw Error(name + " has no heap graph",
                "Take one from the running service: longpole memory PID --holders");
  const bool is_whole = walk_.lost_events == 0 && walk_.has_ended && !walk_.kept.roots.empty() &&
                        std::accumulate(walk_.kept.edge_counts.begin(), walk_.kept.edge_counts.end(),
                                        std::uint64_t{0}) == walk_.kept.targets.size();
  if (is_whole) return;
  throw Error(
      fmt::format(
          "the heap graph of {} is not whole, and what is left of it would name the wrong holders ({})", name,
          walk_.lost_events > 0 ? "the runtime lost events" : "its end is missing"),
      "The service must have room for the whole graph. Take it again when the heap is smaller, or use "
      "--leaks, which samples.");
}

HeapGraph HeapGraphPass::finish(const std::string& name) {
  check_whole(name);
  HeapGraph graph{.pause = walk_.pause};
  HeapTypes names;
  std::vector<std::uint32_t> named;
  named.reserve(types_.size());
  for (const NamedType& type : types_) named.push_back(names.intern(type.name, modules_[type.module]));
  const std::size_t objects = walk_.kept.addresses.size();
  const std::size_t nodes = objects + walk_.kept.statics.size() + walk_.kept.roots.size() + 2;
  const AddressIndex index(std::exchange(walk_.kept.addresses, {}));
  std::multimap<HeapGraph::Node, Address> dependents;
  for (const auto& [key, value] : walk_.kept.dependents) {
    if (const auto node = index.find(key)) dependents.emplace(*node, value);
  }

  graph.type_of.reserve(nodes);
  graph.size_of.reserve(nodes);
  graph.first_edge.reserve(nodes + 1);
  graph.edges.reserve(walk_.kept.targets.size() + 2 * (nodes - objects));
  const auto add_node = [&](std::uint32_t type, std::uint64_t size) {
    graph.type_of.push_back(type);
    graph.size_of.push_back(size);
    graph.first_edge.push_back(static_cast<std::uint32_t>(graph.edges.size()));
    return static_cast<HeapGraph::Node>(graph.nodes() - 1);
  };
  const auto add_edge = [&](Address target) {
    if (const auto node = index.find(target)) graph.edges.push_back(*node);
  };
  const auto add_edges_to = [&](std::size_t first, std::size_t end) {
    for (; first < end; ++first) graph.edges.push_back(static_cast<HeapGraph::Node>(first));
  };
  while (!walk_.kept.types.empty()) {
    const HeapGraph::Node node = add_node(named[take_front(walk_.kept.types)], take_front(walk_.kept.sizes));
    for (std::uint32_t count = take_front(walk_.kept.edge_counts); count > 0; --count)
      add_edge(take_front(walk_.kept.targets));
    for (auto [each, end] = dependents.equal_range(node); each != end; ++each) add_edge(each->second);
  }
  for (const auto& [field, object] : walk_.kept.statics) {
    add_node(names.intern("[static var " + field + "]"), 0);
    add_edge(object);
  }
  const HeapGraph::Node first_group = add_node(names.intern("[static vars]"), 0);
  add_edges_to(objects, first_group);
  for (const auto& [group, targets] : walk_.kept.roots) {
    add_node(names.intern(group), 0);
    std::ranges::for_each(targets, add_edge);
  }
  graph.root = add_node(names.intern("[.NET Roots]"), 0);
  add_edges_to(first_group, graph.root);
  graph.first_edge.push_back(static_cast<std::uint32_t>(graph.edges.size()));
  graph.types = names.take();
  walk_ = {};
  return graph;
}

}  // namespace longpole::dotnet
