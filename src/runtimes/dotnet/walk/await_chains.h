// Decides which of the awaits that a walk is inside become links of a chain. Every async method on the way
// down awaits the next, so most would only repeat their neighbours.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "paths/wait_tree.h"
#include "runtimes/dotnet/symbols/stack_traits.h"

namespace longpole::dotnet {

class AwaitChains {
 public:
  using Waits = WaitTree<std::uint64_t>;  // Each with the activity that waited.

  explicit AwaitChains(StackTraitsTable& traits) : traits_(traits) {}

  void clear();
  // Returns the innermost wait that is worth a link.
  Waits::Id enter(Waits::Id outer, const Link& wait, std::uint64_t activity);
  // Appends the chain down to `last`. If `last` is a wait with no stack, it only sets the
  // innermost wait's kind.
  void write(Waits::Id innermost, const Link& last, std::vector<Link>& links);
  // For a link that was written and is a wait: the activity that waited.
  [[nodiscard]] std::optional<std::uint64_t> activity_of(std::size_t link) const {
    return link < activities_.size() ? activities_[link] : std::nullopt;
  }

 private:
  StackTraitsTable& traits_;
  Waits waits_;
  std::vector<std::optional<std::uint64_t>> activities_;  // By link.
};

}  // namespace longpole::dotnet
