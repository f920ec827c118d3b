// What each thread was doing between its events, from stack samples and the waits that raise an event.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/inline.h"
#include "paths/overlays.h"
#include "runtimes/dotnet/symbols/stack_traits.h"
#include "runtimes/dotnet/walk/recent_map.h"

namespace longpole::dotnet {

using Holder = CpuHogs::Hog;

struct ThreadState {
  Nanos first = 0;
  Nanos last = 0;
  StackId stack{};
  Kind kind = Kind::running;
  Evidence evidence = Evidence::sampled;  // A time in which nothing was seen has next_event, and no stack.
  bool is_from_kernel = false;
  std::optional<Holder> holder;  // For an inferred wait: that of the wait which it was taken from.
  bool is_outside_managed_code = false;
};

// Without an event or a sample, a shorter time on a thread is not worth explaining.
inline constexpr Nanos kLongSilence = 5 * kMillisecond;

class ThreadStates final : public CpuHogs {
 public:
  // Past this many, the older half of every thread's states are dropped.
  static constexpr std::size_t kMaxStates = 500'000;

  explicit ThreadStates(StackTraitsTable& traits) : traits_(traits) {}

  // From now on, a sample says nothing about the time far from it.
  void expect_samples_on_demand() { is_on_demand_ = true; }
  [[nodiscard]] bool is_on_demand() const { return is_on_demand_; }

  void set_sample_period(Nanos period) { sample_period_ = period; }
  void on_sample(ThreadId thread, Nanos time, StackId stack, bool in_native_code);
  // The kernel samples a thread only while it runs, once for each `period` of that.
  void on_cpu_sample(ThreadId thread, Nanos time, StackId stack, Nanos period);
  // For a time with no samples. A thread's inferred states must come in order; those that do not are cut.
  void add_inferred(ThreadId thread, ThreadState state);
  // The blocked state lasts until the thread's next sample or event.
  void on_blocked(ThreadId thread, Nanos time, StackId stack);
  LONGPOLE_INLINE void on_event(ThreadId thread, Nanos time) {
    Thread& known = threads_[thread];
    if (std::exchange(known.was_blocked, false)) {
      close_open_state(known.states, time);
      close_open_state(known.blocks, time);
    }
    known.can_extend = false;
    known.first_event = std::min(known.first_event, time);
    known.last_event = time;
  }
  void note_pool_thread(ThreadId thread) { threads_[thread].is_pool = true; }
  void clear();

  // Fills `states` newest first, stretched to cover the whole interval. Empty if nothing was seen in it.
  void between(ThreadId thread, Nanos from, Nanos until, std::vector<ThreadState>& states) const;
  // The state that each thread was last seen in, if no event has come from it since and it was seen after
  // `from`. Its `first` is since when the thread has been in that function.
  [[nodiscard]] std::map<ThreadId, ThreadState> standing(Nanos from) const;
  // Whether samples show at least half of the interval.
  [[nodiscard]] bool covers(ThreadId thread, Nanos from, Nanos until) const;
  // Whether a thread that ran in this interval would have been sampled.
  [[nodiscard]] bool sampled_cpu(Nanos from, Nanos until) const;

  // A reader-writer lock or a semaphore that a thread blocks on raises no event, and has no known owner. Its
  // holder is taken to be the thread that stayed in one of the user's functions throughout the wait, and left
  // that function as the wait ended.
  [[nodiscard]] std::optional<Holder> holder_for(ThreadId waiter, const ThreadState& wait) const;

  // What held half of the thread pool meanwhile, if one function did.
  [[nodiscard]] std::optional<Hog> hog(Nanos from, Nanos until) const override;
  // Samples come in bursts. For a time with none, it is the job that led in all the bursts together.
  [[nodiscard]] StackId spender(Nanos from, Nanos until) const override;

 private:
  struct Thread {
    std::vector<ThreadState> states;
    std::vector<ThreadState> inferred;
    std::vector<ThreadState> blocks;  // On a task, where the event had no stack. A sample may have added one.
    Nanos first_event = kForever;
    Nanos last_event = 0;
    bool is_pool = false;
    bool was_blocked = false;  // By its last event.
    bool can_extend = false;   // No event has come since its last sample.
  };

  static void close_open_state(std::vector<ThreadState>& states, Nanos time) {
    if (!states.empty() && states.back().last == kForever) states.back().last = time;
  }

  // Nothing if no thread was seen to run then. A job is known by the outermost of the user's methods, and
  // must have run for `least`.
  [[nodiscard]] std::optional<StackId> leading_job(Nanos from, Nanos until, Nanos least) const;
  void add_sample(ThreadId thread, const ThreadState& sample);
  void name_block(Thread& thread, StackId stack);
  void add(std::vector<ThreadState>& states, const ThreadState& state);
  [[nodiscard]] Nanos reach_of(const ThreadState& state) const;
  [[nodiscard]] std::optional<ThreadState> activity_at(const Thread& thread, Nanos time) const;
  [[nodiscard]] const ThreadState* state_at(const Thread& thread, Nanos time) const;

  StackTraitsTable& traits_;
  RecentMap<ThreadId, Thread> threads_;
  std::size_t count_ = 0;
  // Where most blocks on a task were seen, by Boyer and Moore's majority vote.
  StackId usual_block_{};
  int usual_block_lead_ = 0;
  mutable StackId usual_spender_{};
  mutable std::size_t usual_spender_at_ = 0;  // The count of states when it was worked out.
  bool has_samples_ = false;
  bool is_on_demand_ = false;
  Nanos sample_period_ = kMillisecond;
  Nanos cpu_period_ = 0;
  std::deque<std::pair<Nanos, Nanos>> cpu_sampled_;  // The first and last sample of each run of them.
};

}  // namespace longpole::dotnet
