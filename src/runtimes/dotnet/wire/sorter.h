// Puts events in time order, from one stream or several on the same clock. Events of equal time keep the
// order that they came in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "runtimes/dotnet/wire/event.h"

namespace longpole::nettrace {

class Sorter {
 public:
  static constexpr std::size_t kDefaultMaxBytes = 64 << 20;

  // Once `max_bytes` are held, the older half of the events are released early.
  explicit Sorter(std::function<void(const Event&)> on_event, std::size_t max_bytes = kDefaultMaxBytes)
      : on_event_(std::move(on_event)), max_bytes_(max_bytes) {}

  void add(const Event& event);
  void release_through(Ticks ticks);
  void release_all();

  // Whether the limit forced an event out before an older one had arrived.
  [[nodiscard]] bool misordered() const { return misordered_; }

 private:
  struct Held {
    Event event;  // Its spans are empty; the three fields below locate their data.
    std::uint32_t first_word = 0;
    std::uint32_t frames = 0;
    std::uint32_t payload_size = 0;
  };
  struct Batch {
    std::vector<Held> events;
    std::vector<std::uint64_t> words;  // Each event's stack, then its payload.

    void add(const Event& event);
    [[nodiscard]] Event view(const Held& held) const;
  };

  // Held events that came in time order, as those of one thread do. Merging runs is cheaper than sorting.
  struct Run {
    Ticks ticks = 0;  // The time of the run's next event.
    std::uint32_t next = 0;
    std::uint32_t end = 0;
  };

  void release_older_half();
  void compact();

  std::function<void(const Event&)> on_event_;
  std::size_t max_bytes_;
  Batch held_;
  Batch spare_;
  std::vector<Run> runs_;
  std::size_t released_ = 0;  // How many events in `held_` have been released.
  Ticks forced_through_ = std::numeric_limits<Ticks>::min();
  bool misordered_ = false;
};

}  // namespace longpole::nettrace
