#include "runtimes/go/walk/computation_namer.h"

#include <bit>

#include "base/hash.h"

namespace longpole::go {
namespace {

constexpr std::size_t kMaxCatches = 65536;

}  // namespace

ComputationNamer::Name ComputationNamer::name(const Computation& computation) {
  const std::uint64_t calls = pack(static_cast<std::uint32_t>(computation.previous_call),
                                   static_cast<std::uint32_t>(computation.next_call));
  const auto length_class = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(computation.length)));

  if (computation.caught != StackId::none) {
    if (catches_.size() >= kMaxCatches) catches_.clear();
    catches_[{calls, length_class}] = computation.caught;
    return {computation.caught, Evidence::sampled};
  }
  // At 100 samples per second, most computations of a few milliseconds are missed, but a similar
  // one is usually caught.
  if (const auto like = catches_.find({calls, length_class}); like != catches_.end()) {
    return {like->second, Evidence::inferred};
  }
  const StackId enclosing = computation.hands_over ? StackId::none : enclosing_frame(computation);
  if (enclosing == StackId::none) return {computation.next_call, Evidence::next_event};
  return {enclosing, Evidence::next_event, computation.next_call};
}

// The function called next usually did not do the work. The deepest function that both calls share is known
// to have been on the stack all along; a handler is the best guess where they share none.
StackId ComputationNamer::enclosing_frame(const Computation& computation) const {
  const auto previous = stacks_.outermost_first(computation.previous_call);
  const auto next = stacks_.outermost_first(computation.next_call);
  StackId shared = StackId::none;
  for (std::size_t depth = 0; depth < previous.size() && depth < next.size(); ++depth) {
    if (stacks_.function(previous[depth]) != stacks_.function(next[depth])) break;
    shared = next[depth];
    if (previous[depth] != next[depth]) break;
  }
  const StackId job = traits_.of(computation.next_call).job;
  return traits_.of(shared).depth >= traits_.of(job).depth ? shared : job;
}

}  // namespace longpole::go
