// Threads are sampled only once requests are seen to lose time on them, and then in bursts. So a thread's
// long silence often has no samples. It takes those of a silence of about its length between the same two
// events.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <vector>

#include "runtimes/dotnet/walk/thread_states.h"

namespace longpole::dotnet {

// Tells one endpoint's requests from another's, by their activity.
using EndpointOfActivity = std::function<std::uint64_t(std::uint64_t)>;

class SampleInference {
 public:
  struct Sign {
    std::uint32_t event = 0;  // Its kind.
    std::uint32_t code = 0;   // Identifies the method or the stack that it names. Zero if it names none.
    std::uint64_t activity = 0;
    bool takes_work = false;  // It starts a work item.
    bool was_idle = false;    // The thread may have had nothing to do before it.
  };

  SampleInference(ThreadStates& states, StackTraitsTable& traits) : states_(states), traits_(traits) {}

  void on_event(ThreadId thread, Nanos time, const Sign& sign);
  // A lock's owner may raise no event at all, so it is known by the lock.
  void on_lock_held(ThreadId owner, Nanos from, Nanos until, std::uint64_t lock);
  // Events are missing up to here.
  void forget() { threads_.clear(); }

  // Gives inferred states to the silences since the last call.
  void infer(const EndpointOfActivity& endpoint_of);

 private:
  // Past these, new ones are ignored.
  static constexpr std::size_t kMaxSilences = 200'000;
  static constexpr std::size_t kMaxSites = 2000;
  static constexpr std::size_t kMaxExamples = 32;

  struct Thread {
    Nanos time = 0;
    std::uint32_t event = 0;
    std::uint32_t code = 0;  // The last that its work item named.
  };

  struct Silence {
    ThreadId thread{};
    Nanos from = 0;
    Nanos until = 0;
    std::uint64_t site = 0;
    std::uint64_t activity = 0;
    bool is_of_lock = false;  // Its length says only when the waiter came.
  };

  struct Example {
    Nanos length = 0;
    ThreadState main;                 // What took most of it.
    std::vector<ThreadState> states;  // Oldest first, with times that count from its end.
  };

  void add(const Silence& silence);
  void learn_from(const Silence& silence);
  [[nodiscard]] const Example* example_for(const Silence& silence) const;

  ThreadStates& states_;
  StackTraitsTable& traits_;
  boost::unordered_flat_map<ThreadId, Thread> threads_;
  std::vector<Silence> silences_;
  boost::unordered_flat_map<std::uint64_t, std::vector<Example>> examples_;  // By site.
};

}  // namespace longpole::dotnet
