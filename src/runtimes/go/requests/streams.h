// Tells streams, which last as long as their clients like, from responses that are only flushed on their way.
//
// One response cannot show that: a slow one that a proxy relays looks like a short stream. So it is decided
// for each handler, by what most of its flushed responses look like.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/walk/traced_goroutine.h"

namespace longpole::go {

class Streams {
 public:
  explicit Streams(const StackTraitsTable& traits) : traits_(traits) {}

  // The request flushes its response at this stack, or has done so before.
  void saw(HttpProgress& progress, Nanos now, StackId stack);
  // The same without an event, for a request that is still open.
  void check(HttpProgress& progress, Nanos now);
  void ended(HttpProgress& progress, Nanos now);

  // Whether the flushed responses of the handler in this stack are streams.
  [[nodiscard]] bool are_streams(StackId sighted) const;
  // Whether none of them has been seen to end soon.
  [[nodiscard]] bool may_be_streams(StackId sighted) const { return tally_of(sighted).plain == 0; }
  [[nodiscard]] bool is_stream(const HttpProgress& progress) const {
    return progress.is_taken_over || (progress.has_flushed() && are_streams(progress.sighted));
  }

 private:
  struct Tally {
    std::uint64_t streams = 0;
    std::uint64_t plain = 0;
    bool is_settled = false;
  };

  [[nodiscard]] FunctionId handler_in(StackId stack) const {
    return traits_.stacks().function(traits_.of(stack).handler);
  }
  [[nodiscard]] Tally tally_of(StackId sighted) const;

  const StackTraitsTable& traits_;
  boost::unordered_flat_map<FunctionId, Tally> by_handler_;
};

}  // namespace longpole::go
