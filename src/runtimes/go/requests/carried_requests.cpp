#include "runtimes/go/requests/carried_requests.h"

#include <algorithm>

#include "runtimes/go/wire/event_cursor.h"

namespace longpole::go {

void CarriedRequests::begin_gap(Nanos now) {
  clear();
  gap_start_ = now;
}

void CarriedRequests::clear() {
  carried_.clear();
  survivors_.clear();
}

GoroutineId CarriedRequests::witness_for(const Goroutine& goroutine) const {
  const HttpProgress& http = goroutine.http;
  // A stream or a capture of our own is never timed, so nothing is lost if it has ended after all.
  if (http.serving == Serving::ignored || http.is_taken_over || http.looks_like_stream) return goroutine.id;
  if (http.serving != Serving::handling) return GoroutineId::none;
  if (http.is_http2) return goroutine.id;
  for (const Goroutine* child = goroutine.youngest_child; child != nullptr; child = child->elder) {
    if (child->created_at >= http.start &&
        stacks_.name(child->created_by) == "net/http.(*connReader).startBackgroundRead")
      return child->id;
  }
  return GoroutineId::none;
}

void CarriedRequests::add(const Goroutine& goroutine, Nanos since) {
  carried_[goroutine.id] = {goroutine.http, witness_for(goroutine), goroutine.last,
                            goroutine.kind, goroutine.stack,        since};
}

// A waiting goroutine gets its status only at the generation's end, which is too late, so this scans ahead.
void CarriedRequests::end_gap(const go_trace::Generation& generation, Nanos now) {
  using go_trace::Type;
  gap_length_ = now - gap_start_;
  for (const go_trace::Generation::Thread& thread : generation.threads) {
    for (go_trace::EventCursor cursor(thread.batches); cursor.next();) {
      const go_trace::Arguments arguments = cursor.read_arguments();
      if (cursor.type() == Type::GoStatus || cursor.type() == Type::GoStatusStack)
        survivors_.insert(GoroutineId{arguments[0]});
    }
  }
}

void CarriedRequests::resume(Goroutine& goroutine) {
  const auto entry = carried_.find(goroutine.id);
  if (entry == carried_.end()) return;
  const Carried& before = entry->second;
  goroutine.last = before.last;
  // No two requests in one trace may share an id.
  goroutine.http.ordinal = before.http.ordinal;
  if (survivors_.contains(before.witness)) goroutine.http = before.http;

  // A status may have no stack. A wait that has lasted much longer than the gap is taken to go on.
  constexpr Nanos kLeastGapsOld = 5;
  const bool was_waiting =
      before.kind != Kind::running && before.kind != Kind::runnable && before.kind != Kind::syscall;
  if (was_waiting && goroutine.kind == Kind::other && goroutine.stack == StackId::none &&
      (gap_start_ - before.since) / kLeastGapsOld >= gap_length_) {
    goroutine.kind = before.kind;
    goroutine.stack = goroutine.last_call = before.stack;
  }
}

Nanos CarriedRequests::earliest_start() const {
  Nanos earliest = kForever;
  for (const auto& [id, each] : carried_) {
    if (each.http.serving == Serving::handling) earliest = std::min(earliest, each.http.start);
  }
  return earliest;
}

}  // namespace longpole::go
