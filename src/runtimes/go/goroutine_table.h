// The goroutines alive at a point in the trace.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <vector>

#include "formats/go_trace/event_types.h"

namespace longpole::go {

// What ordering needs to know. An observer extends it with its own state, so one look-up serves both.
struct ScheduledGoroutine {
  std::uint64_t id = 0;  // Zero once it has exited.
  std::uint64_t sequence = 0;
  go_trace::GoStatus status{};
};

// Slots are reused but never freed: an old pointer stays safe to read, and its id tells if it is current.
template <class Goroutine>
class GoroutineTable {
 public:
  [[nodiscard]] Goroutine* find(std::uint64_t id) const {
    const auto entry = alive_.find(id);
    return entry == alive_.end() ? nullptr : entry->second;
  }

  // Null if the id is taken.
  Goroutine* add(std::uint64_t id) {
    const auto [entry, is_new] = alive_.emplace(id, nullptr);
    if (!is_new) return nullptr;
    if (free_.empty()) {
      entry->second = &slots_.emplace_back();
    } else {
      entry->second = free_.back();
      free_.pop_back();
      *entry->second = {};
    }
    entry->second->id = id;
    return entry->second;
  }

  void remove(Goroutine& goroutine) {
    if (alive_.erase(goroutine.id) != 0) free_.push_back(&goroutine);
    goroutine.id = 0;
    goroutine.status = {};
  }

  [[nodiscard]] std::size_t size() const { return alive_.size(); }

  template <class Visit>
  void for_each(Visit visit) {
    for (Goroutine& goroutine : slots_) {
      if (goroutine.id != 0) visit(goroutine);
    }
  }

 private:
  boost::unordered_flat_map<std::uint64_t, Goroutine*> alive_;
  std::deque<Goroutine> slots_;
  std::vector<Goroutine*> free_;
};

}  // namespace longpole::go
