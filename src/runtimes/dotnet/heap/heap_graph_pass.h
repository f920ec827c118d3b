// Builds a heap graph from the runtime's walk of its heap. Objects and references come in two numbered series
// of events, and belong together only by position, so one lost event spoils all that follow.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/footprint/heap_graph.h"
#include "runtimes/dotnet/heap/graph_size.h"
#include "runtimes/dotnet/wire/event_pass.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {

// Of several walks in one recording, it keeps the last.
class HeapGraphPass final : public EventPass {
 public:
  void begin(const nettrace::TraceHeader& header) override { header_ = header; }
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override;
  bool wants_stack(const nettrace::EventType& /*type*/) override { return false; }
  void on_event(const nettrace::Event& event) override;
  void on_lost(std::uint64_t events) override { walk_.lost_events += walk_.has_ended ? 0 : events; }

  [[nodiscard]] bool has_walk() const { return walk_.size.objects > 0; }
  [[nodiscard]] bool has_ended() const { return walk_.has_ended; }
  // Throws Error if the walk is missing, too large or not whole. `name` is the process's or the file's.
  HeapGraph finish(const std::string& name);

 private:
  struct NamedType {
    std::string name;
    std::uint64_t module = 0;
  };
  struct Entries {
    // Deques, since a vector that doubles would need three times the memory for a moment.
    std::deque<Address> addresses;
    std::deque<std::uint64_t> sizes;
    std::deque<std::uint32_t> types;
    std::deque<std::uint32_t> edge_counts;
    std::deque<Address> targets;
    std::map<std::string, std::vector<Address>> roots;  // By the name that a .gcdump gives them.
    std::vector<std::pair<std::string, Address>> statics;
    std::vector<std::pair<Address, Address>> dependents;  // The second is alive while the first is.
  };
  struct Walk {
    std::optional<std::uint32_t> collection;
    Nanos began = 0;
    Nanos pause = 0;
    bool has_ended = false;
    std::uint64_t lost_events = 0;
    std::map<EventKind, std::uint32_t> next_index;

    GraphSize size;  // Of all that came, whether it was kept or not.
    Entries kept;
    bool is_dropped = false;  // The size no longer fits, so nothing is kept.
  };

  std::uint32_t type_index(std::uint64_t id);
  void on_types(PayloadCursor payload);
  void on_statics(PayloadCursor payload);
  void on_series(EventKind kind, PayloadCursor payload);
  bool has_room();
  void read_entry(EventKind kind, PayloadCursor& payload);
  void check_whole(const std::string& name);

  nettrace::TraceHeader header_;
  EventKinds kinds_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> type_indexes_;
  std::vector<NamedType> types_;
  boost::unordered_flat_map<std::uint64_t, std::string> modules_;
  std::optional<std::uint32_t> started_;  // The latest full, blocking collection.
  Nanos started_at_ = 0;
  Walk walk_;
  MemoryRoom room_;
};

}  // namespace longpole::dotnet
