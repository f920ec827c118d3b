// Counts the events that the runtime dropped, from gaps in each thread's sequence numbers.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

namespace longpole::nettrace {

class LossCounter {
 public:
  // At this many threads all are forgotten, and each counts again from the next number that it shows.
  static constexpr std::size_t kMaxThreads = 100'000;

  void on_event(std::uint64_t thread, std::uint32_t sequence) {
    std::uint32_t& last = last_of(thread, sequence - 1);
    // Starting over at 1 is a new thread with an old id.
    if (sequence != 1) count_gap(last, sequence - 1);
    last = sequence;
  }

  // The thread has tried to write at least this many. A thread that lost its last events shows only here.
  void on_checkpoint(std::uint64_t thread, std::uint32_t sequence) {
    std::uint32_t& last = last_of(thread, sequence);
    if (count_gap(last, sequence)) last = sequence;
  }

  void forget(std::uint64_t thread) { last_.erase(thread); }
  void forget_all() { last_.clear(); }

  [[nodiscard]] std::uint64_t lost() const { return lost_; }

 private:
  std::uint32_t& last_of(std::uint64_t thread, std::uint32_t if_forgotten) {
    if (last_.size() == kMaxThreads) {
      last_.clear();
      has_forgotten_ = true;
    }
    return last_.try_emplace(thread, has_forgotten_ ? if_forgotten : 0).first->second;
  }

  // Numbers wrap around, so more than half their range ahead is behind.
  bool count_gap(std::uint32_t seen, std::uint32_t reached) {
    const auto gap = static_cast<std::int32_t>(reached - seen);
    if (gap > 0) lost_ += gap;
    return gap > 0;
  }

  boost::unordered_flat_map<std::uint64_t, std::uint32_t> last_;
  std::uint64_t lost_ = 0;
  bool has_forgotten_ = false;
};

}  // namespace longpole::nettrace
