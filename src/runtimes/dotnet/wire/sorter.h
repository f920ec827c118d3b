// Puts events in time order, from one stream or several on the same clock. Events of equal time keep the
// order that they came in.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "base/inline.h"
#include "runtimes/dotnet/wire/event.h"

namespace longpole::nettrace {

class Sorter {
 public:
  static constexpr std::size_t kDefaultMaxBytes = 64 << 20;

  // Once `max_bytes` are held, the older half of the events are released early.
  explicit Sorter(std::function<void(const Event&)> on_event, std::size_t max_bytes = kDefaultMaxBytes)
      : on_event_(std::move(on_event)), max_bytes_(max_bytes) {}

  // What becomes of an event's stack. One that is borrowed must stay in place until copy_borrowed_stacks().
  enum class Stack : std::uint8_t { copy, borrow, drop };

  LONGPOLE_INLINE void add(const Event& event, Stack stack = Stack::copy) {
    if (event.ticks < run_reaches_ || !can_run_grow_) [[unlikely]]
      start_run(event.ticks);
    run_reaches_ = event.ticks;
    ++runs_.back().end;
    if (held_ == room_for_) [[unlikely]]
      grow();
    hold(event, stack);
    if (held_bytes_ > max_bytes_) [[unlikely]]
      make_room();
  }
  void copy_borrowed_stacks();
  void release_through(Ticks ticks);
  void release_all();

  // Whether the limit forced an event out before an older one had arrived.
  [[nodiscard]] bool misordered() const { return misordered_; }

 private:
  // Copies of stacks and payloads. They stay in place until clear(), after which the memory is used again.
  class Copies {
   public:
    template <class Item>
    LONGPOLE_INLINE std::span<const Item> of(const Item* items, std::size_t count) {
      if (count == 0) return {};
      const std::size_t words = (count * sizeof(Item) + sizeof(Word) - 1) / sizeof(Word);
      if (words > room_.size()) [[unlikely]]
        start_chunk(words);
      void* place = room_.data();
      room_ = room_.subspan(words);
      copy_bytes(static_cast<char*>(place), reinterpret_cast<const char*>(items), count * sizeof(Item));
      return {static_cast<const Item*>(place), count};
    }

    void clear();

   private:
    using Word = std::uint64_t;

    // Most payloads are a few numbers, which overlapping moves copy in less time than a call takes.
    LONGPOLE_INLINE static void copy_bytes(char* to, const char* from, std::size_t size) {
      if (size >= 4 && size <= 8) {
        std::memcpy(to, from, 4);
        std::memcpy(to + size - 4, from + size - 4, 4);
      } else if (size > 8 && size <= 24) {
        std::memcpy(to, from, 8);
        std::memcpy(to + size / 2 - 4, from + size / 2 - 4, 8);
        std::memcpy(to + size - 8, from + size - 8, 8);
      } else {
        std::memcpy(to, from, size);
      }
    }

    void start_chunk(std::size_t words);

    std::vector<std::vector<Word>> chunks_;
    std::size_t chunks_used_ = 0;
    std::span<Word> room_;
  };

  // Held events that came in time order, as those of one thread do. Merging runs is cheaper than sorting.
  struct Run {
    Ticks ticks = 0;  // The time of the run's next event.
    std::uint32_t next = 0;
    std::uint32_t end = 0;

    auto operator<=>(const Run&) const = default;
  };

  // Field by field, because wide loads would stall behind the narrow stores that have just filled the event.
  LONGPOLE_INLINE void hold(const Event& event, Stack stack) {
    const std::size_t frames = stack == Stack::drop ? 0 : event.stack.size();
    held_bytes_ += sizeof event + frames * sizeof(Address) + event.payload.size();
    Event& held = events_[held_++];
    held.type = event.type;
    held.ticks = event.ticks;
    held.thread = event.thread;
    held.activity = event.activity;
    held.related_activity = event.related_activity;
    held.stack = stack == Stack::copy ? copies_.of(event.stack.data(), frames) : event.stack.first(frames);
    held.payload = copies_.of(event.payload.data(), event.payload.size());
    held.stack_hash = event.stack_hash;
  }

  void start_run(Ticks ticks);
  void grow();
  void replace_first_run(Run run);
  void make_room();
  void release_older_half();
  void compact();

  std::function<void(const Event&)> on_event_;
  std::size_t max_bytes_;
  std::vector<Event> events_;
  std::uint32_t room_for_ = 0;        // The size of `events_`, without a division.
  std::uint32_t held_ = 0;            // How many of them are in use.
  std::size_t released_ = 0;          // How many of those have been released.
  std::size_t held_bytes_ = 0;        // Borrowed stacks count too, since they may have to be copied.
  std::uint32_t first_borrower_ = 0;  // No earlier event has a borrowed stack.
  Copies copies_;
  Copies spare_copies_;
  std::vector<Run> runs_;
  // These describe the last run.
  bool can_run_grow_ = false;
  Ticks run_reaches_ = 0;
  Ticks forced_through_ = std::numeric_limits<Ticks>::min();
  bool misordered_ = false;
};

}  // namespace longpole::nettrace
