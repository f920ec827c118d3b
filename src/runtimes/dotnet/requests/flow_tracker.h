// Follows work from thread to thread, and writes it into a History. A continuation runs either as a work
// item of its own or on top of the code that completed its task, so each thread has a stack of them:
//
//   dequeue ── await_end ── await_end ──── continuation_end ── continuation_end ── (next dequeue)
//   a timer    its awaiter  that one's caller
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <vector>

#include "model/request.h"
#include "runtimes/dotnet/walk/history.h"
#include "runtimes/dotnet/walk/recent_map.h"

namespace longpole::dotnet {

// What every event has.
struct Occurrence {
  Nanos time = 0;
  ThreadId thread{};
  std::uint64_t activity = 0;
  StackId stack{};
};

class FlowTracker {
 public:
  // A table that reaches its limit is cleared, and the waits in it go unexplained.
  static constexpr std::size_t kMaxPending = 400'000;
  static constexpr std::size_t kMaxThreads = 20'000;
  static constexpr std::size_t kMaxNesting = 1000;

  explicit FlowTracker(History& history) : history_(history) {}

  void on_enqueue(const Occurrence& at, std::uint64_t item);
  // Returns how long the item was queued, if that is known.
  Nanos on_dequeue(const Occurrence& at, std::uint64_t item);
  void on_timer_set(const Occurrence& at, std::uint64_t timer, Nanos delay);
  void on_timer_fired(const Occurrence& at, std::uint64_t timer);
  // A session with stacks reports the same enqueue, just before or just after the one without.
  void on_enqueue_sighted(const Occurrence& at, std::uint64_t item);
  void on_client_call(const Occurrence& at, ClientCallId call);
  // Returns an await_begin, or none. `waiter` is the task of the method that awaits.
  StepId on_wait_begin(const Occurrence& at, std::uint32_t task, std::uint32_t waiter, bool blocks);
  // Returns an await_end, a block_end, or none.
  StepId on_wait_end(const Occurrence& at, std::uint32_t task);
  void on_continuation_end(const Occurrence& at, std::uint32_t task);
  void on_task_completed(const Occurrence& at, std::uint32_t task);
  void on_contention_start(const Occurrence& at, std::uint64_t lock, ThreadId owner);
  // Returns how long the thread waited.
  Nanos on_contention_stop(const Occurrence& at);
  void on_sample(const Occurrence& at, bool in_native_code);
  void on_socket_thread(ThreadId thread);
  StepId on_request(const Occurrence& at, StepType type);

  // If so, the thread is unwinding a chain of awaits, and that time needs no stack.
  [[nodiscard]] bool has_just_resumed(const Occurrence& at) const;
  // When the thread took up the code that it is running now.
  [[nodiscard]] Nanos busy_since(const Occurrence& at) const;
  struct HeldThread {
    ThreadId thread{};
    StepId last{};
    std::uint64_t activity = 0;  // Zero if no request is known.
  };
  // The threads that code has held, with no event, since before that time.
  [[nodiscard]] std::vector<HeldThread> held_threads_since(Nanos time) const;

  // The enqueues that no thread has taken up yet.
  [[nodiscard]] std::vector<StepId> queued_work() const;
  [[nodiscard]] PoolPeak pool_peak() const { return pool_peak_; }

  // Drops all pending work. Events are missing up to here, so none of it can be trusted.
  void forget();

 private:
  struct Continuation {
    std::uint32_t task = 0;
    StepId began{};
  };
  struct Thread {
    ThreadRole role = ThreadRole::unknown;
    StepId last{};
    StepId item{};  // The dequeue of the work item that it runs.
    bool polls = false;
    std::vector<Continuation> continuations;
    StepId wait{};  // Its last wait for a task.
    std::uint32_t wait_task = 0;
    bool wait_has_stack = false;
    bool is_blocked = false;
    bool has_ended_task = false;  // Since it took up its work item.
    StepId contention{};
    ThreadId lock_owner{};
    Nanos busy_since = 0;
    std::uint64_t last_item = 0;  // That it queued.
    std::uint64_t sighted_item = 0;
    StackId sighted_enqueue{};
    // The call that it began. Its awaits follow in a row, each for the task of the one before.
    ClientCallId call{};
    std::uint32_t last_waiter = 0;
    bool has_set_timer = false;  // Since its last step.
    // These describe the thread's last await that had a stack.
    StepId named_await{};
    std::uint32_t dispatchers = 0;
    bool awaits_pipeline = false;
  };
  struct Waiters {
    StepId last{};
    std::uint32_t count = 0;
  };

  Thread& thread_of(const Occurrence& at);
  StepId add(Thread& thread, const Occurrence& at, const Step& details);
  void guess_role(Thread& thread, const Occurrence& at, std::uint64_t item);
  bool is_second_copy(Thread& thread, const Occurrence& at, std::uint32_t task);
  void name_await(Thread& thread, StackId stack);

  History& history_;
  RecentMap<ThreadId, Thread> threads_;
  boost::unordered_flat_map<std::uint64_t, StepId> queued_;
  boost::unordered_flat_map<std::uint64_t, Nanos> timers_due_;
  boost::unordered_flat_map<std::uint32_t, Waiters> awaited_;
  boost::unordered_flat_map<std::uint32_t, StepId> blocked_on_;  // By task: its task_end, once that has come.
  boost::unordered_flat_set<std::uint64_t> pollers_;             // The work items that serve ready sockets.
  boost::unordered_flat_set<ThreadId> socket_threads_;
  PoolPeak pool_peak_;
  Nanos last_dequeue_ = kForever;
  int requests_since_dequeue_ = 0;
};

}  // namespace longpole::dotnet
