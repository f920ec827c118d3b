// The answer that `memory` would give for a target's last minutes, from its collections and its process.
#pragma once

#include <deque>

#include "model/memory.h"
#include "recorder/target_status.h"

namespace longpole {

class RecentMemory {
 public:
  static constexpr Nanos kPeriod = 600 * kSecond;

  explicit RecentMemory(StackTable& stacks) : stacks_(stacks) {}

  // Its time counts from the Unix epoch.
  void add(const Collection& collection);
  RankedMemory rank(const RuntimeTraits& runtime, const ProcessEvidence& process, WallTime now);

 private:
  static constexpr std::size_t kMostCollections = 5000;

  StackTable& stacks_;
  std::deque<Collection> collections_;
};

}  // namespace longpole
