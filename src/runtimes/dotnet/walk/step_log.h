// The recent past of a process as one log of steps. Each points back to the step before it on its thread
// and to the one that it answers, so a path is walked without searching.
#pragma once

#include <cstdint>

#include "model/path.h"
#include "runtimes/dotnet/walk/client_calls.h"
#include "runtimes/dotnet/walk/recent_log.h"

namespace longpole::dotnet {

enum class StepId : std::uint64_t { none };

enum class StepType : std::uint8_t {
  //                    `from`                            `detail`
  enqueue,           // the poller's turn that made it    its rank there, or 1 if it is the poller again
  dequeue,           // the enqueue                       how many items the poller then queued
  timer_fired,       //                                   how long ago it was due
  await_begin,       // an earlier waiter on that task    if it timed out, the await_begin that hung
  await_end,         // the task's last waiter            its request's previous await_end
  continuation_end,  // the await_end that began it       or the poller's turn, if the next socket follows
  block_begin,
  block_end,  //         what probably ended the task
  task_end,
  lock_begin,  //                                         the lock
  lock_end,    //        the lock_begin
  client_call,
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
  StackId stack{};      // For an await_end, that of the code which completed the task.
  ClientCallId call{};  // The call that a client_call starts, or that an await_begin is part of.
  StepType type = StepType::enqueue;
  Kind source = Kind::other;  // Network or sleep, if a socket or a timer set this off.
  // These three are only for an await_begin.
  Kind awaited = Kind::channel;  // Network, sleep or lock, if it can be seen to wait for such a thing.
  bool is_over = false;
  bool stands_for_callee = false;  // Its stack is that of the async method which it awaits.

  [[nodiscard]] bool hands_off() const { return type == StepType::await_begin || type == StepType::enqueue; }
};

using StepLog = RecentLog<StepId, Step>;

}  // namespace longpole::dotnet
