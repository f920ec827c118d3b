#include "runtimes/dotnet/walk/await_chains.h"

#include <algorithm>

namespace longpole::dotnet {

void AwaitChains::clear() {
  waits_.clear();
  activities_.clear();
}

AwaitChains::Waits::Id AwaitChains::enter(Waits::Id outer, const Link& wait, std::uint64_t activity) {
  if (outer == Waits::kNone) return waits_.add(outer, wait, activity);
  const Waits::Wait& caller = waits_[outer];
  const Owner callers = traits_.owner_of(caller.link.stack);
  const bool is_full = waits_.ends_full_chain(outer);
  // Skip a wait that says less than its caller's. If neither is in the user's or a dependency's code, the
  // framework's innermost wait says most, and is kept.
  if (wait.stack == StackId::none || (!traits_.is_owned(wait.stack) && callers >= Owner::dependency) ||
      (is_full && traits_.owner_of(wait.stack) < callers))
    return outer;
  // A queue of waiters at one place is one link, so that a chain leads straight to the holder.
  const Waits::Id same = waits_.find(outer, [&](const Waits::Wait& each) {
    const bool is_same_pool = traits_of(wait.wait_on).is_pool && each.link.wait_on == wait.wait_on;
    return (each.link == wait || is_same_pool) && each.waiter != activity;
  });
  if (same != Waits::kNone) return same;

  const bool is_in_stack = caller.link.kind == Kind::channel && caller.waiter == activity &&
                           traits_.passes_through(wait.stack, traits_.best_owned_function(caller.link.stack));
  const bool replaces_caller = is_in_stack || !traits_.is_owned(caller.link.stack) || is_full;
  return waits_.add(replaces_caller ? caller.parent : outer, wait, activity);
}

void AwaitChains::write(Waits::Id innermost, const Link& last, std::vector<Link>& links) {
  const std::size_t first = links.size();
  // Since the last chain was written, the builder may have added a culprit to it, or removed it.
  activities_.resize(first);
  const bool is_own_link =
      last.stack != StackId::none || last.kind == Kind::running || last.kind == Kind::runnable;
  waits_.for_each_in_chain(innermost, [&](const Waits::Wait& wait) {
    if (is_own_link && !traits_.is_owned(wait.link.stack)) return;
    if (links.size() > first) links.back().is_for_shared_worker = activities_.back() != wait.waiter;
    links.push_back(wait.link);
    activities_.emplace_back(wait.waiter);
  });
  if (is_own_link || links.size() == first) {
    links.push_back(last);
  } else if (last.kind != Kind::other || links.back().kind != Kind::lock) {
    links.back().kind = last.kind;
  }
  for (std::size_t index = first; index < links.size(); ++index) {
    Link& link = links[index];
    link.role = index == first ? Role::request : Role::waited_for;
    // What the walk has seen of a wait for a holder counts only while that is still the link's kind.
    if (link.kind != Kind::lock && link.waits_for_holder()) link.wait_on = WaitOn::unknown;
    link.wait_on = std::max(link.wait_on, traits_.of(link.stack).signs.wait_on(link.kind));
  }
}

}  // namespace longpole::dotnet
