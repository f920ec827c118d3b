// Keeps many whole paths in little memory, by sharing their chains.
#pragma once

#include <deque>
#include <vector>

#include "analysis/blame/chain_table.h"
#include "analysis/downstream/traffic_log.h"

namespace longpole {

class PathStore {
 public:
  explicit PathStore(const StackTable& stacks) : chains_(stacks, unheeded_) {}

  StoredPathId add(const Path& path);
  [[nodiscard]] Path get(StoredPathId id) const;
  [[nodiscard]] std::size_t segment_count() const { return steps_.size(); }

 private:
  struct Step {
    Nanos end = 0;
    ActorId actor{};
    ChainId chain{};
    std::uint32_t slack = 0;
    std::uint32_t calls = 0;
  };
  // Where a path's parts end. They begin where those of the path before it do.
  struct Entry {
    Nanos start = 0;
    std::size_t steps = 0;
    std::size_t slacks = 0;
    std::size_t calls = 0;
  };

  Warnings unheeded_;
  ChainTable chains_;
  std::deque<Entry> entries_{1};
  std::deque<Step> steps_;
  std::deque<Nanos> slacks_;
  std::deque<OutgoingCall> calls_;
};

}  // namespace longpole
