#include "runtimes/go/carried_requests.h"

#include <algorithm>

namespace longpole::go {

void CarriedRequests::begin_gap(Nanos now) {
  carried_.clear();
  gap_start_ = now;
  gap_end_ = kForever;
}

void CarriedRequests::add(const Goroutine& goroutine, Nanos since) {
  carried_[goroutine.id] = {goroutine.http, goroutine.last, goroutine.kind, goroutine.stack, since};
}

// What has lasted much longer than the gap is unlikely to end in it, and be followed there by its like.
bool CarriedRequests::outlasts_gap(Nanos since) const {
  constexpr Nanos kLeastGapsOld = 5;
  return (gap_start_ - since) / kLeastGapsOld >= gap_end_ - gap_start_;
}

void CarriedRequests::resume(Goroutine& goroutine, Nanos now) {
  gap_end_ = std::min(gap_end_, now);
  const auto entry = carried_.find(goroutine.id);
  if (entry == carried_.end()) return;
  const Carried& before = entry->second;
  goroutine.last = before.last;
  // No two requests in one trace may share an id.
  goroutine.http.ordinal = before.http.ordinal;
  if (before.http.serving == Serving::ignored) goroutine.http.serving = Serving::ignored;
  const bool was_waiting =
      before.kind != Kind::running && before.kind != Kind::runnable && before.kind != Kind::syscall;
  if (was_waiting && goroutine.kind == Kind::other && goroutine.stack == StackId::none &&
      outlasts_gap(before.since)) {
    goroutine.kind = before.kind;
    goroutine.stack = goroutine.last_call = before.stack;
  }
  if (before.http.serving != Serving::handling || !outlasts_gap(before.http.start)) carried_.erase(entry);
}

void CarriedRequests::confirm(Goroutine& goroutine, HttpStep step) {
  const auto entry = carried_.find(goroutine.id);
  if (entry == carried_.end() || step == HttpStep::delegated) return;
  if (step == HttpStep::handling || step == HttpStep::maybe_cut || step == HttpStep::finishing)
    goroutine.http = entry->second.http;
  carried_.erase(entry);
}

Nanos CarriedRequests::earliest_start() const {
  Nanos earliest = kForever;
  for (const auto& [id, each] : carried_) {
    if (each.http.serving == Serving::handling) earliest = std::min(earliest, each.http.start);
  }
  return earliest;
}

}  // namespace longpole::go
