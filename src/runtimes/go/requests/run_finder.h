// Makes a request of each run of a function that matches --handler.
//
// A trace has no calls or returns. A run is known by events whose stacks hold the function. It starts where
// the goroutine last came back from the runtime before them, and ends at its next event outside the function.
//
// A run with no event of its own counts as "(unnamed)" if it lies between the same two calls as a run that
// was seen. Those calls are the only sign that it ran, so any other such run is missed.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <utility>

#include "runtimes/go/requests/http_finder.h"
#include "runtimes/go/walk/span_log.h"

namespace longpole::go {

class RunFinder {
 public:
  using Goroutine = TracedGoroutine;

  // `requests` keeps the count of each goroutine's runs, and reports them.
  RunFinder(const StackTable& stacks, const StackTraitsTable& traits, const SpanLog& spans,
            HttpFinder& requests)
      : stacks_(stacks), traits_(traits), spans_(spans), requests_(requests) {}

  // `self` has just closed a span at `stack`.
  void saw(Goroutine& self, Nanos now, StackId stack, bool by_chance);
  void created(Goroutine& child, Nanos now, StackId entry);
  void exited(Goroutine& self, Nanos now) { leave(self, now, StackId::none); }

 private:
  void begin(Goroutine& self) const;
  void leave(Goroutine& self, Nanos now, StackId stack);

  const StackTable& stacks_;
  const StackTraitsTable& traits_;
  const SpanLog& spans_;
  HttpFinder& requests_;
  // Pairs of the calls before and after a run that could have passed unseen.
  boost::unordered_flat_set<std::pair<StackId, StackId>> brackets_;
};

}  // namespace longpole::go
