#include "runtimes/go/requests/run_finder.h"

#include <algorithm>
#include <string>

namespace longpole::go {
namespace {

constexpr std::size_t kMaxBrackets = 4096;

}  // namespace

void RunFinder::saw(Goroutine& self, Nanos now, StackId stack, bool by_chance) {
  HttpProgress& progress = self.http;
  if (progress.serving == Serving::ignored) return;
  const StackTraits& traits = traits_.of(stack);
  if (traits.handler != StackId::none) {
    if (progress.serving == Serving::unknown) requests_.begin_earlier(progress);
    if (progress.serving == Serving::awaiting) begin(self);
    progress.named_by_chance = by_chance && (progress.sighted == StackId::none || progress.named_by_chance);
    progress.sighted = stack;
    return;
  }
  // A cut stack or a system stack may be inside a run without showing it.
  const bool is_on_system_stack = by_chance && stacks_.best_owner(stack) == Owner::runtime;
  if (traits.depth >= StackTable::kMaybeCut || is_on_system_stack) return;
  if (!by_chance || progress.serving != Serving::awaiting) leave(self, now, stack);
}

void RunFinder::created(Goroutine& child, Nanos now, StackId entry) {
  child.http = {.start = now, .before_run = entry, .serving = Serving::awaiting};
  if (traits_.of(entry).handler == StackId::none) return;
  // A closure of the handler matches most patterns that the handler does, but is part of its run.
  const Goroutine* creator = child.creator();
  const StackId outer = creator == nullptr ? StackId::none : traits_.of(child.created_by).handler;
  if (outer != StackId::none && stacks_.name(entry).starts_with(std::string(stacks_.name(outer)) + ".")) {
    child.http.serving = Serving::ignored;
  } else {
    saw(child, now, entry, false);
  }
}

void RunFinder::begin(Goroutine& self) const {
  const StackId before = self.http.before_run;
  const bool has_waited = self.woke_at >= self.http.start;
  // After a system call, the goroutine's latest span starts where that returned.
  const Span* latest = spans_.find(self.last);
  HttpFinder::begin_handling(
      self.http, has_waited || latest == nullptr ? std::max(self.woke_at, self.http.start) : latest->start);
  self.http.before_run = before;
}

void RunFinder::leave(Goroutine& self, Nanos now, StackId stack) {
  HttpProgress& progress = self.http;
  const std::pair bracket(progress.before_run, stack);
  if (progress.serving == Serving::awaiting && brackets_.contains(bracket)) {
    begin(self);  // An unseen run: it is unnamed, and is the baseline for those that were seen.
  } else if (progress.serving == Serving::handling && brackets_.size() < kMaxBrackets) {
    // One read of a socket is several events at one stack, with no run between them.
    const bool repeats_call = bracket.first == bracket.second;
    if (repeats_call ? traits_.of(stack).wait == Kind::channel : progress.named_by_chance)
      brackets_.insert(bracket);
  }
  if (progress.serving == Serving::ignored) return;
  requests_.finish(self, now);
  progress.serving = Serving::awaiting;
  progress.start = now;
  progress.before_run = stack;
}

}  // namespace longpole::go
