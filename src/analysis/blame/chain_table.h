// Interned chains, so that a request's summary is a few integers.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "base/warnings.h"
#include "model/path.h"

namespace longpole {

enum class ChainId : std::uint32_t {};

class ChainTable {
 public:
  static constexpr std::size_t kMaxChains = 100'000;

  ChainTable(const StackTable& stacks, Warnings& warnings) : stacks_(stacks), warnings_(warnings) {}

  // Past kMaxChains, a new chain is reduced to one link, with its kind and its site's stack.
  ChainId intern(Chain chain);

  [[nodiscard]] Chain operator[](ChainId id) const { return chains_[index_of(id)]; }
  // The chain up to its first call into another service, and what follows that call, if anything does.
  [[nodiscard]] ChainId head_of(ChainId id) const { return splits_[index_of(id)].head; }
  [[nodiscard]] std::optional<ChainId> rest_of(ChainId id) const { return splits_[index_of(id)].rest; }
  [[nodiscard]] const StackTable& stacks() const { return stacks_; }

 private:
  struct Hash {
    std::size_t operator()(Chain chain) const;
  };
  struct Equal {
    bool operator()(Chain left, Chain right) const;
  };

  struct Split {
    ChainId head{};
    std::optional<ChainId> rest;
  };

  ChainId add(Chain chain);
  ChainId find_or_add(Chain chain);

  const StackTable& stacks_;
  Warnings& warnings_;
  std::deque<std::vector<Link>> chains_;
  std::vector<Split> splits_;
  boost::unordered_flat_map<Chain, ChainId, Hash, Equal> ids_;
};

}  // namespace longpole
