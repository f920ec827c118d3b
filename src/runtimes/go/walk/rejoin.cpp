#include "runtimes/go/walk/rejoin.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>

namespace longpole::go {
namespace {

// Keeps a long request that often waits for a busy worker from taking quadratic time.
constexpr int kMaxSteps = 4096;
// A waker that took this many messages from others before the wait began was not working for the waiter.
constexpr int kJobsOfASharedWorker = 16;

GoroutineId waker_of(const SpanLog& spans, SpanPosition position, const Span& span) {
  const Span* waker = span.has_waker() ? spans.find(step_back(position, span.detail)) : nullptr;
  return waker == nullptr ? GoroutineId::none : waker->goroutine;
}

// Whether the waker of the wait at `position` had already woken the same goroutine since `since`.
bool answered_before(const SpanLog& spans, SpanPosition position, Nanos since) {
  const Span* span = spans.find(position);
  const GoroutineId waker = waker_of(spans, position, *span);
  for (int steps = 0; steps < kMaxSteps; ++steps) {
    position = step_back(position, span->previous);
    span = spans.find(position);
    if (span == nullptr || span->end <= since) break;
    if (waker_of(spans, position, *span) == waker) return true;
  }
  return false;
}

}  // namespace

Nanos rejoin_time(const SpanLog& spans, SpanPosition position, Nanos floor) {
  const Span& wait = *spans.find(position);
  if (wait.start <= floor) return floor;

  // A wake-up counts only if the waker has been at work ever since. A connection's reader, woken when one
  // call ends, then idles on the network until the next; a worker goes back to where it waits for jobs.
  bool crossed_network = false;
  int jobs_of_others = 0;
  boost::container::static_vector<StackId, 16> later_waits;

  SpanPosition at = step_back(position, wait.detail);
  const Span* span = spans.find(at);
  for (int steps = 0; span != nullptr && span->end >= floor && steps < kMaxSteps;) {
    const bool is_before_wait = span->end <= wait.start;
    if (span->goroutine == wait.goroutine) {
      // The trail has passed from the waker, through its creators, to the waiter.
      const bool is_reused_connection = crossed_network && answered_before(spans, position, span->end);
      return is_before_wait && !is_reused_connection ? span->end : wait.start;
    }
    if (crossed_network || jobs_of_others == kJobsOfASharedWorker) {
      if (!wait.waker_is_younger) break;
    } else if (is_before_wait && span->has_waker()) {
      if (waker_of(spans, at, *span) != wait.goroutine) {
        jobs_of_others += span->kind == Kind::channel ? 1 : 0;
      } else if (std::ranges::count(later_waits, span->stack) == 0) {
        return span->end;
      }
    }
    if (span->start < wait.start) {
      ++steps;
      crossed_network |= span->kind == Kind::network;
      if (span->has_waker() && later_waits.size() < later_waits.capacity()) {
        later_waits.push_back(span->stack);
      }
    }
    at = step_back(at, span->previous);
    span = spans.find(at);
  }
  return wait.start;
}

}  // namespace longpole::go
