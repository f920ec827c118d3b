// Walks a request's critical path backward from its end. An await is explained by walking whatever
// completed its task, and so on down to a socket, a timer or a computation.
//
//   request   ──await─┐                           ┌──run── stop
//   child             └──await─┐       ┌──run─────┘
//   timer                      └─sleep─┴ queued
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/warnings.h"
#include "paths/segment_builder.h"
#include "runtimes/dotnet/walk/await_chains.h"
#include "runtimes/dotnet/walk/history.h"

namespace longpole::dotnet {

struct RequestSteps {
  Nanos arrived = 0;
  Nanos started = 0;
  StepId start{};
  StepId stop{};
  StepId last_resumed{};  // Its last await_end, whether on the path or not.
};

class PathWalker {
 public:
  PathWalker(History& history, Warnings& warnings)
      : history_(history),
        warnings_(warnings),
        builder_(history.stops, history.pauses.all(), history.states),
        chains_(history.traits) {}

  // Valid until the next call.
  const Path& walk(const RequestSteps& request, Nanos end);

  // For a request that has been in `state` since the step `last`, which may be none.
  const Path& walk_unfinished(StepId last, const Link& state, ClientCallId call, Nanos start, Nanos end);

  // Walks what held up one await, back to `floor`, whether or not that held up its request.
  const Path& walk_await(StepId await_end, Nanos floor);
  // When the HTTP or gRPC call that this await is part of began. Nothing for any other await.
  [[nodiscard]] std::optional<Nanos> start_of_call(const Step& await_begin) const;
  // The await_ends that the last walk went through.
  [[nodiscard]] const std::vector<StepId>& resumed_on_path() const { return resumed_on_path_; }
  // The activity that waited in this link of the last path. Zero if that belongs to no request, and empty if
  // the link is not a wait.
  [[nodiscard]] std::optional<std::uint64_t> activity_of(std::size_t link) const {
    return chains_.activity_of(link);
  }

 private:
  using Paused = SegmentBuilder::Paused;

  // The waits that enclose the time being explained.
  struct Nesting {
    AwaitChains::Waits::Id link =
        AwaitChains::Waits::kNone;  // The innermost that is worth a link of the chain.
    SegmentBuilder::Scope scope = SegmentBuilder::kNoScope;  // The innermost of all.
    // The same for time on a thread. An await that only stands for its callee adds nothing to the callee's
    // own stack.
    AwaitChains::Waits::Id link_for_work = AwaitChains::Waits::kNone;
    ClientCallId call{};  // The call that they are part of.
    WaitOn io =
        WaitOn::unknown;  // What the libraries' awaits since the user's last say that a socket is for.
    StackId release{};    // Where the last holder on the way gave back what it held.
    std::optional<Nanos> call_began;  // Of the innermost call to another service.
  };

  struct Context {
    Nesting nesting;
    std::uint64_t activity = 0;   // Of the last step that had one.
    StackId next_stack{};         // Where the thread was at its next step.
    StackId completer{};          // What completed the task that the innermost wait is for.
    const Step* await = nullptr;  // The innermost wait's beginning.
    Kind source = Kind::other;
    ThreadId thread{};  // That of the last step, which ended whatever wait comes before it.
    // The time on a thread that is being explained. Samples may divide it into several states.
    Nanos busy_from = kForever;
    Nanos busy_until = 0;
    bool is_overdue = false;
    bool is_behind_holder = false;  // The next await that is crossed is the last of whoever released.
    int depth = 0;
  };
  // Time up to `until` is still to be explained, by the step `at` and those before it.
  struct Cursor {
    StepId at{};
    Nanos until = 0;
  };

  void explain(Cursor cursor, Nanos floor, Context context);
  Cursor step_back(StepId id, const Step& step, Nanos floor, Context& context);
  Cursor before(const Step& step, Nanos floor, const Context& context);
  Cursor across_queue(const Step& dequeue, Nanos floor, const Context& context);
  [[nodiscard]] Nanos backlog_since(const Step* poll) const;
  Nanos add_queued(Nanos start, Nanos end, const Context& context);
  Cursor across_timer(const Step& fired, Nanos floor, const Context& context);
  Cursor across_await(const Step& end, Nanos floor, Context& context);
  Cursor across_continuation(const Step& end, Nanos floor, const Context& context);
  Cursor across_block(const Step& end, Nanos floor, const Context& context);
  Cursor across_lock(const Step& end, Nanos floor, const Context& context);

  [[nodiscard]] StepId waiter_of(const Step& await_end, std::uint64_t activity) const;
  [[nodiscard]] StepId fork_of(StepId waker, const Step& await_begin) const;

  [[nodiscard]] ClientCallId call_inside(const Context& outer, const Step& begin) const;
  [[nodiscard]] StackId stack_of_block(const Step& begin, Nanos end, const Context& context);
  [[nodiscard]] bool begins_call(const Context& outer, const Step& begin) const;
  [[nodiscard]] WaitOn held_thing(const Step& begin, const Step& end) const;
  Context inside(const Context& outer, const Step& begin, Link wait, Nanos start, Nanos end);

  void begin_path(Nanos end);
  void add(Nesting nesting, const SegmentBuilder::Stretch& stretch);
  void add_state(ThreadId thread, const ThreadState& state, Evidence evidence, const Context& context,
                 WaitOn work = WaitOn::unknown);
  void add_running(const Step& since, Nanos start, Nanos end, const Context& context);
  void add_behind_holder(const ThreadState& wait, const Holder& holder, const Context& context);
  void restore_callee(ThreadState& state) const;
  Evidence restore_callers(ThreadState& state, const Context& context);
  void add_until_timer(Nanos start, Nanos due, const Context& context);
  void add_other_thread(ThreadId thread, Nanos start, Nanos end, const Context& context);
  void add_wait(Kind kind, Nanos start, Nanos end, const Context& context);
  void limit_gains(StepId last_resumed);

  History& history_;
  Warnings& warnings_;
  SegmentBuilder builder_;
  AwaitChains chains_;
  std::vector<StepId> resumed_on_path_;
  std::vector<ThreadState> states_;
  bool lost_history_ = false;
  bool hit_limit_ = false;
  Nanos in_cut_stacks_ = 0;
};

}  // namespace longpole::dotnet
