// The goroutines that the scheduler's replay knows to be alive, by id.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "base/id.h"
#include "base/inline.h"
#include "runtimes/go/order/event_run.h"

namespace longpole::go {

struct LiveGoroutine {
  std::uint64_t id = 0;  // Zero once it has exited.
  std::uint64_t sequence = 0;
  LiveGoroutine* next = nullptr;  // In its bucket, or among the unused.
  Slot slot{};
  go_trace::GoStatus status{};
};

// A hash table. Half of all events look a goroutine up, so buckets point straight to the goroutines,
// with no nodes between.
class LiveGoroutines {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] LONGPOLE_INLINE LiveGoroutine* find(std::uint64_t id) const {
    LiveGoroutine* each = buckets_[bucket_of(id)];
    while (each != nullptr && each->id != id) each = each->next;
    return each;
  }

  // `id` must not be zero or in use.
  LONGPOLE_INLINE LiveGoroutine& add(std::uint64_t id) {
    if (unused_ == nullptr) [[unlikely]]
      make_room();
    LiveGoroutine& added = *std::exchange(unused_, unused_->next);
    added.id = id;
    link(added);
    ++size_;
    return added;
  }

  LONGPOLE_INLINE void remove(LiveGoroutine& goroutine) {
    if (goroutine.id == 0) return;
    LiveGoroutine** place = &buckets_[bucket_of(goroutine.id)];
    while (*place != &goroutine) place = &(*place)->next;
    *place = goroutine.next;
    goroutine = {.next = std::exchange(unused_, &goroutine), .slot = goroutine.slot};
    --size_;
  }

 private:
  static constexpr int kLeastBits = 10;

  [[nodiscard]] std::size_t bucket_of(std::uint64_t id) const { return id * 0x9e3779b97f4a7c15 >> shift_; }

  void link(LiveGoroutine& goroutine) {
    goroutine.next = std::exchange(buckets_[bucket_of(goroutine.id)], &goroutine);
  }

  // Called only when none is unused, so every stored goroutine is alive.
  [[gnu::noinline]] void make_room() {
    if (2 * size_ >= buckets_.size()) {
      buckets_.assign(2 * buckets_.size(), nullptr);
      --shift_;
      for (LiveGoroutine& goroutine : stored_) link(goroutine);
    }
    unused_ = &stored_.emplace_back(LiveGoroutine{.slot = id_at<Slot>(stored_.size() + 1)});
  }

  std::deque<LiveGoroutine> stored_;  // Never freed, since a thread of a damaged trace may still hold one.
  std::vector<LiveGoroutine*> buckets_ = std::vector<LiveGoroutine*>(std::size_t{1} << kLeastBits);
  int shift_ = 64 - kLeastBits;
  LiveGoroutine* unused_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace longpole::go
