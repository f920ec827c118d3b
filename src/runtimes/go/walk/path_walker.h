// Walks a request's critical path backwards from its end. Time that the goroutine spent waiting for
// another is explained by walking that one, and so on down. There is no backtracking.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "base/warnings.h"
#include "model/path.h"
#include "model/request.h"
#include "paths/segment_builder.h"
#include "paths/wait_tree.h"
#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/walk/call_counter.h"
#include "runtimes/go/walk/span_recorder.h"

namespace longpole::go {

// Where the walk of a request starts.
struct Trail {
  // NOLINTNEXTLINE(google-explicit-constructor): most requests stay on one goroutine.
  Trail(SpanPosition last_span, GoroutineId begun_by = GoroutineId::none)
      : last(last_span), beginner(begun_by) {}

  SpanPosition last;     // The latest span of the goroutine that ended the request.
  GoroutineId beginner;  // The goroutine that began the request, if that is another.
};

class PathWalker {
 public:
  PathWalker(const History& history, const StackTraitsTable& traits, Warnings& warnings)
      : history_(history),
        traits_(traits),
        warnings_(warnings),
        builder_(history.stops, history.pauses, history.cpu),
        calls_(history.spans, traits) {}

  // The path lasts until the next call.
  const Path& walk(Trail trail, const Request& request);
  // In all walks so far.
  [[nodiscard]] std::uint64_t steps_taken() const { return steps_taken_; }

  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const StackTraitsTable& traits() const { return traits_; }

 private:
  using Waits = WaitTree<GoroutineId>;
  static constexpr Waits::Id kNoWait = Waits::kNone;
  struct Context {
    Waits::Id wait = kNoWait;
    SegmentBuilder::Scope scope = SegmentBuilder::kNoScope;
    std::uint16_t depth = 0;
    bool has_timed_out = false;  // The waiter gave up on this goroutine.
    StackId release{};           // Where the last holder on the way gave back what it held.
  };

  void explain(SpanPosition at, Nanos floor, Nanos until, const Context& context);
  Span whole_assist(SpanPosition at, const Span& last);
  bool leaves_waker(SpanPosition at, const Span& span, Nanos floor, Nanos until, const Context& context);
  Nanos follow(SpanPosition at, const Span& wait, const Link& link, Nanos floor, const Context& outer);
  Waits::Id enter_wait(const Link& link, GoroutineId goroutine, Waits::Id parent);
  [[nodiscard]] std::uint64_t hash_of_chain(Waits::Id last) const {
    return last == kNoWait ? 0 : chain_hashes_[last];
  }
  [[nodiscard]] StackId stack_of_waker(SpanPosition at, const Span& wait) const;
  [[nodiscard]] Link link_for(SpanPosition at, const Span& span, Nanos until, StackId next_stack,
                              const Context& context) const;

  void add_span(SpanPosition at, const Span& span, const Link& link, Nanos start, Nanos end,
                const Context& context);
  void add_unknown(Nanos start, Nanos end, const Context& context);
  void write_waits(const Context& context, std::vector<Link>& links) const;

  const History& history_;
  const StackTraitsTable& traits_;
  Warnings& warnings_;

  SegmentBuilder builder_;
  CallCounter calls_;
  GoroutineId beginner_{};
  Waits waits_;
  std::vector<std::uint64_t> chain_hashes_;  // For each wait, of the chain that ends with it.
  boost::unordered_flat_map<SpanPosition, Span> long_assists_;  // By the position of the last span.
  std::uint64_t steps_taken_ = 0;
  bool lost_history_ = false;
  bool hit_limit_ = false;
};

}  // namespace longpole::go
