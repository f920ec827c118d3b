// The recent past of a process as one log of steps. Each points back to the step before it on its thread
// and to the one that it answers, so a path is walked without searching.
#pragma once

#include <cstdint>
#include <deque>

#include "model/path.h"

namespace longpole::dotnet {

enum class StepId : std::uint64_t { none };

enum class StepType : std::uint8_t {
  //                    `from`                            `detail`
  enqueue,           //                                   1 if the socket poller queues itself again
  dequeue,           // the enqueue                       how many items the poller then queued
  timer_fired,       //                                   how long ago it was due
  await_begin,       // an earlier waiter on that task    if it timed out, the await_begin that hung
  await_end,         // the task's last waiter            its request's previous await_end
  continuation_end,  // the await_end that began it
  block_begin,
  block_end,  //         what probably ended the task
  task_end,
  lock_begin,  //                                         the lock
  lock_end,    //        the lock_begin
  request_start,
  request_stop
};

struct Step {
  Nanos time = 0;
  std::uint64_t activity = 0;
  ThreadId thread{};
  StepId previous{};  // None unless the thread is known to have been busy since that step.
  StepId from{};
  std::uint64_t detail = 0;
  StackId stack{};  // For an await_end, that of the code which completed the task.
  StepType type = StepType::enqueue;
  Kind source = Kind::other;  // Network or sleep, if a socket or a timer set this off.
  // These two are only for an await_begin.
  Kind awaited = Kind::channel;  // Network or sleep, if it can be seen to wait for a socket or a timer.
  bool is_over = false;

  [[nodiscard]] bool hands_off() const { return type == StepType::await_begin || type == StepType::enqueue; }
};

class StepLog {
 public:
  // The oldest step is dropped for each one past the limit.
  explicit StepLog(std::size_t max_steps) : max_steps_(max_steps) {}

  StepId add(const Step& step) {
    if (steps_.size() == max_steps_) {
      steps_.pop_front();
      ++first_;
    }
    steps_.push_back(step);
    return id_at<StepId>(first_ + steps_.size() - 1);
  }

  // Null for none, and for a step that has been dropped.
  [[nodiscard]] const Step* find(StepId id) const {
    return index_of(id) < first_ ? nullptr : &steps_[index_of(id) - first_];
  }
  Step* find(StepId id) { return index_of(id) < first_ ? nullptr : &steps_[index_of(id) - first_]; }

 private:
  std::size_t max_steps_;
  std::deque<Step> steps_;
  std::size_t first_ = 1;
};

}  // namespace longpole::dotnet
