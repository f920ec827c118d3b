// What each thread was doing between its events, from stack samples and the waits that raise an event.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "paths/overlays.h"
#include "runtimes/dotnet/symbols/stack_traits.h"

namespace longpole::dotnet {

struct ThreadState {
  Nanos first = 0;
  Nanos last = 0;
  StackId stack{};
  Kind kind = Kind::running;
};

class ThreadStates final : public CpuHogs {
 public:
  // Past this many, the older half of every thread's states are dropped.
  static constexpr std::size_t kMaxStates = 500'000;

  explicit ThreadStates(const StackTraitsTable& traits) : traits_(traits) {}

  void on_sample(ThreadId thread, Nanos time, StackId stack, Kind kind);
  // The blocked state lasts until the thread's next sample or event.
  void on_blocked(ThreadId thread, Nanos time, StackId stack);
  void on_event(ThreadId thread, Nanos time);
  void note_pool_thread(ThreadId thread) { threads_[thread].is_pool = true; }
  void clear();

  // Fills `states` newest first, stretched to cover the whole interval. Empty if nothing was seen in it.
  void between(ThreadId thread, Nanos from, Nanos until, std::vector<ThreadState>& states) const;
  // What held half of the thread pool meanwhile, if one function did.
  [[nodiscard]] std::optional<Hog> hog(Nanos from, Nanos until) const override;

 private:
  struct Thread {
    std::deque<ThreadState> states;
    Nanos last_event = 0;
    bool is_pool = false;
    bool can_extend = false;  // No event has come since its last sample.
  };

  void add(Thread& thread, const ThreadState& state);

  const StackTraitsTable& traits_;
  boost::unordered_flat_map<ThreadId, Thread> threads_;
  std::size_t count_ = 0;
  bool has_samples_ = false;
};

}  // namespace longpole::dotnet
