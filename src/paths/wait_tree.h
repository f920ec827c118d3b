#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "model/path.h"

namespace longpole {

// The waits that a walk has followed. Each branch, from its root, is the start of a chain. `Waiter` says
// whose wait each is.
template <class Waiter>
class WaitTree {
 public:
  using Id = std::uint32_t;
  static constexpr Id kNone = std::numeric_limits<Id>::max();

  struct Wait {
    Link link;
    Waiter waiter{};
    Id parent = kNone;
    std::uint32_t chain_length = 1;
  };

  void clear() { waits_.clear(); }

  Id add(Id parent, const Link& link, Waiter waiter) {
    waits_.push_back({link, waiter, parent, parent == kNone ? 1 : waits_[parent].chain_length + 1});
    return static_cast<Id>(waits_.size() - 1);
  }

  const Wait& operator[](Id id) const { return waits_[id]; }
  // If true, a further wait should replace this one and not extend the chain.
  [[nodiscard]] bool ends_full_chain(Id id) const { return waits_[id].chain_length == kMaxWaitsInChain; }

  // The innermost wait from `id` outward that `matches`, or kNone.
  template <class Matches>
  [[nodiscard]] Id find(Id id, Matches matches) const {
    while (id != kNone && !matches(waits_[id])) id = waits_[id].parent;
    return id;
  }

  // Visits the branch that ends at `id`, outermost first.
  template <class Visit>
  void for_each_in_chain(Id id, Visit visit) const {
    std::array<Id, kMaxWaitsInChain>
        branch;  // NOLINT(*-member-init): only what is written is read, and this is hot.
    std::size_t length = 0;
    for (; id != kNone; id = waits_[id].parent) branch.at(length++) = id;
    while (length > 0) visit(waits_[branch[--length]]);
  }

 private:
  // A longer chain is of no use to a reader.
  static constexpr std::uint32_t kMaxWaitsInChain = 8;

  std::vector<Wait> waits_;
};

}  // namespace longpole
