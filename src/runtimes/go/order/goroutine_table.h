// The goroutines alive at a point in the trace, each with an observer's state.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <vector>

#include "base/id.h"
#include "model/ids.h"
#include "runtimes/go/order/event_run.h"

namespace longpole::go {

// An observer derives from this to add its own state.
struct ScheduledGoroutine {
  GoroutineId id{};             // Zero once it has exited.
  go_trace::GoStatus status{};  // As its latest status event gave it.
};

// Slots are reused but never freed: an old pointer stays safe to read, and its id tells if it is current.
template <class Goroutine>
class GoroutineTable {
 public:
  // Null for none.
  [[nodiscard]] Goroutine* at(Slot slot) const { return by_slot_[index_of(slot)]; }

  // For occasional use: the first call after a change indexes them all.
  [[nodiscard]] Goroutine* find(GoroutineId id) {
    if (!is_indexed_) {
      by_id_.clear();
      for_each([&](Goroutine& each) { by_id_[each.id] = &each; });
      is_indexed_ = true;
    }
    const auto entry = by_id_.find(id);
    return entry == by_id_.end() ? nullptr : entry->second;
  }

  // `slot` must be a free one, or the next new one.
  void add(Slot slot, GoroutineId id) {
    if (index_of(slot) == by_slot_.size()) by_slot_.push_back(&goroutines_.emplace_back());
    *at(slot) = fresh_;
    at(slot)->id = id;
    ++size_;
    is_indexed_ = false;
  }

  void remove(Goroutine& goroutine) {
    if (goroutine.id != GoroutineId::none) --size_;
    goroutine.id = GoroutineId::none;
    is_indexed_ = false;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  template <class Visit>
  void for_each(Visit visit) {
    for (Goroutine& goroutine : goroutines_) {
      if (goroutine.id != GoroutineId::none) visit(goroutine);
    }
  }

 private:
  Goroutine fresh_{};  // Copying it is faster than the string instruction that would clear one.
  std::deque<Goroutine> goroutines_;
  std::vector<Goroutine*> by_slot_{nullptr};
  std::size_t size_ = 0;
  boost::unordered_flat_map<GoroutineId, Goroutine*> by_id_;
  bool is_indexed_ = false;
};

}  // namespace longpole::go
