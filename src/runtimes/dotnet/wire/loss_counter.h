// Counts the events that the runtime dropped, from gaps in each thread's sequence numbers.
#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <limits>
#include <vector>

#include "runtimes/dotnet/wire/event.h"

namespace longpole::nettrace {

// Some events between these two times were lost.
struct Gap {
  Ticks from = 0;
  Ticks until = 0;
};

class LossCounter {
 public:
  // At this many threads all are forgotten, and each counts again from the next number that it shows.
  static constexpr std::size_t kMaxThreads = 100'000;
  // Past this many, the last gap grows to cover each new one.
  static constexpr std::size_t kMaxGaps = 10'000;

  void on_event(std::uint64_t thread, std::uint32_t sequence, Ticks ticks) {
    Last& last = last_of(thread, sequence - 1);
    // A sequence that restarts at 1 is a new thread that reuses an old id.
    if (sequence != 1) count_gap(last, sequence - 1, ticks);
    last = {sequence, ticks};
  }

  // The thread's events went on to this one without a gap.
  void on_run_end(std::uint64_t thread, std::uint32_t sequence, Ticks ticks) {
    last_of(thread, sequence) = {sequence, ticks};
  }

  // The thread has tried to write at least `sequence` events. The loss of its last events shows only here.
  void on_checkpoint(std::uint64_t thread, std::uint32_t sequence, Ticks ticks) {
    Last& last = last_of(thread, sequence);
    if (count_gap(last, sequence, ticks)) last.sequence = sequence;
    last.ticks = ticks;
  }

  // Every thread has had its checkpoint, so a thread first seen later lost nothing before this time.
  void on_all_checked(Ticks ticks) { checked_at_ = ticks; }

  void forget(std::uint64_t thread) { last_.erase(thread); }
  void forget_all() { last_.clear(); }

  [[nodiscard]] std::uint64_t lost() const { return lost_; }
  [[nodiscard]] const std::vector<Gap>& gaps() const { return gaps_; }

 private:
  struct Last {
    std::uint32_t sequence = 0;
    Ticks ticks = 0;
  };

  Last& last_of(std::uint64_t thread, std::uint32_t if_forgotten) {
    if (last_.size() == kMaxThreads) {
      last_.clear();
      has_forgotten_ = true;
    }
    return last_.try_emplace(thread, Last{has_forgotten_ ? if_forgotten : 0, checked_at_}).first->second;
  }

  // Sequence numbers wrap around, so one that is more than half their range ahead counts as behind.
  bool count_gap(Last seen, std::uint32_t reached, Ticks ticks) {
    const auto gap = static_cast<std::int32_t>(reached - seen.sequence);
    if (gap <= 0) return false;
    lost_ += gap;
    if (gaps_.size() < kMaxGaps) gaps_.push_back({seen.ticks, ticks});
    gaps_.back() = {std::min(gaps_.back().from, seen.ticks), std::max(gaps_.back().until, ticks)};
    return true;
  }

  boost::unordered_flat_map<std::uint64_t, Last> last_;
  std::vector<Gap> gaps_;
  Ticks checked_at_ = std::numeric_limits<Ticks>::min();
  std::uint64_t lost_ = 0;
  bool has_forgotten_ = false;
};

}  // namespace longpole::nettrace
