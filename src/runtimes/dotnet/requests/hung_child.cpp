#include "runtimes/dotnet/requests/hung_child.h"

namespace longpole::dotnet {
namespace {

constexpr int kMaxRun = 1000;

}  // namespace

StepId start_of_run(const StepLog& steps, StepId id) {
  for (int taken = 0; taken < kMaxRun; ++taken) {
    const Step* step = steps.find(id);
    if (step == nullptr || !step->hands_off() || step->previous == StepId::none) break;
    id = step->previous;
  }
  return id;
}

// A race cannot always be seen in the stack: its frames may be inlined, and in a busy service the end of an
// await has no stack. So `has_other_ends_` is checked too.
void HungChildFinder::on_resumed(const Step& await_end, std::span<const StepId> awaits) {
  const Step* waker = history_.steps.find(await_end.previous);
  Step* waiter = history_.steps.find(await_end.from);
  if (waker == nullptr || waiter == nullptr || waiter->stack == StackId::none) return;
  const std::size_t site = 2 * index_of(waiter->stack) + (waiter->awaited == Kind::sleep ? 1 : 0);
  if (site >= has_other_ends_.size()) has_other_ends_.resize(site + 1);
  if (waker->type != StepType::timer_fired) {
    has_other_ends_[site] = true;
  } else if (has_other_ends_[site] || history_.traits.of(await_end.stack).ends_race) {
    on_timed_out(await_end.from, awaits);
  }
}

void HungChildFinder::on_timed_out(StepId waiter, std::span<const StepId> awaits) {
  history_.steps.find(waiter)->detail = index_of(child_of(waiter, awaits));
}

StepId HungChildFinder::child_of(StepId waiter, std::span<const StepId> awaits) {
  const StackId stack = history_.steps.find(waiter)->stack;
  const StepId own_run = start_of_run(history_.steps, waiter);
  const FunctionId site = history_.traits.best_owned_function(stack);
  StepId started_here{};  // A child that has not resumed since the waiter started it.
  StepId moved_on{};      // An await that began later, so it may be another branch of the request.
  bool is_only_branch = true;
  Kind awaited_meanwhile = Kind::channel;
  for (const StepId id : awaits) {
    const Step* step = history_.steps.find(id);
    if (step == nullptr || step->is_over || step->stack == stack) continue;
    const StepId run = start_of_run(history_.steps, id);
    const bool is_users = history_.traits.is_users(step->stack);
    if (id < waiter) {
      const bool is_child = run == own_run || history_.traits.passes_through(step->stack, site);
      // The child is the last call that was started, and its first await is the innermost.
      const Step* earlier = history_.steps.find(started_here);
      const bool is_caller =
          earlier != nullptr &&
          history_.traits.passes_through(earlier->stack, history_.traits.best_owned_function(step->stack));
      if (is_child && is_users && !is_caller) started_here = id;
    } else if (run != own_run) {
      if (awaited_meanwhile == Kind::channel) awaited_meanwhile = step->awaited;
      if (is_users && moved_on == StepId::none) moved_on = id;
      if (is_users && run != start_of_run(history_.steps, moved_on)) is_only_branch = false;
    }
  }
  const StepId child = started_here == StepId::none && is_only_branch ? moved_on : started_here;
  Step* hung = history_.steps.find(child);
  if (hung != nullptr && hung->awaited == Kind::channel) hung->awaited = awaited_meanwhile;
  return child;
}

}  // namespace longpole::dotnet
