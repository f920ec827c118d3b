// Which targets are saved along with which.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "recorder/ring_length.h"

namespace longpole {

// The indexes of the targets that this one calls, directly or through others. It is never among them itself.
inline std::vector<std::size_t> downstream_targets(std::span<const TargetSettings> targets,
                                                   std::size_t caller) {
  std::vector<std::size_t> reached{caller};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const std::vector<std::string>& names = targets[reached[next]].downstream;
    for (std::size_t index = 0; index < targets.size(); ++index) {
      if (std::ranges::count(names, targets[index].key()) > 0 && std::ranges::count(reached, index) == 0)
        reached.push_back(index);
    }
  }
  return {reached.begin() + 1, reached.end()};
}

// How far back a target's ring reaches. A callee's snapshot is taken a little after its caller's, so unless
// the user says otherwise it keeps a little more.
inline Nanos keep_of(std::span<const TargetSettings> targets, std::size_t target) {
  constexpr Nanos kLagOfACallee = 5 * kSecond;
  const auto own_keep = [&](std::size_t index) {
    return targets[index].keep.value_or(default_keep(targets[index].rules));
  };
  Nanos keep = own_keep(target);
  for (std::size_t caller = 0; caller < targets.size() && !targets[target].keep; ++caller) {
    if (std::ranges::count(downstream_targets(targets, caller), target) > 0)
      keep = std::max(keep, own_keep(caller) + kLagOfACallee);
  }
  return keep;
}

}  // namespace longpole
