// Walks a request's critical path backwards from its end. Time that the goroutine spent waiting for
// another is explained by walking that one, and so on down. There is no backtracking.
#pragma once

#include <cstdint>
#include <vector>

#include "base/warnings.h"
#include "model/path.h"
#include "runtimes/go/stack_traits.h"
#include "runtimes/go/timeline.h"

namespace longpole::go {

class PathWalker {
 public:
  PathWalker(const History& history, const StackTraitsTable& traits, Warnings& warnings)
      : history_(history), traits_(traits), warnings_(warnings) {}

  // `last` is the latest span of the goroutine that ended the request. The path lasts until the next call.
  const Path& walk(SpanPosition last, Nanos start, Nanos end);

  [[nodiscard]] const History& history() const { return history_; }

 private:
  static constexpr std::uint32_t kNoWait = ~std::uint32_t{0};

  // A followed wait. They form a tree, whose branches are the chains.
  struct Wait {
    Link link;
    std::uint64_t goroutine = 0;
    std::uint32_t parent = kNoWait;
    std::uint32_t chain_length = 0;
  };
  struct Context {
    std::uint32_t wait = kNoWait;
    std::uint32_t slack = 0;
    int depth = 0;
  };

  void explain(SpanPosition at, Nanos floor, Nanos until, Context context);
  Nanos follow(SpanPosition at, const Span& wait, const Link& link, Nanos floor, Context context);
  std::uint32_t enter_wait(const Link& link, std::uint64_t goroutine, std::uint32_t parent);
  [[nodiscard]] Link link_for(const Span& span, StackId next_stack, Context context) const;

  void add_with_pauses(const Span& span, const Link& link, Nanos start, Nanos end, Context context);
  void add_unpaused(const Span& span, const Link& link, Nanos start, Nanos end, Context context);
  void add_unknown(Nanos start, Nanos end, Context context);
  void add(Nanos start, Nanos end, std::uint64_t actor, Context context,
           std::initializer_list<Link> last_links);

  const History& history_;
  const StackTraitsTable& traits_;
  Warnings& warnings_;

  Path path_;
  std::vector<Wait> waits_;
  // Segments are added latest first, so pauses are used up from the back.
  std::vector<Pauses::Pause> pauses_;
  bool lost_history_ = false;
  bool hit_limit_ = false;
};

}  // namespace longpole::go
