// How far back a target's ring reaches.
#pragma once

#include <algorithm>

#include "recorder/settings.h"

namespace longpole {

// The longest --slower-than limit, or zero if there is none.
inline Nanos longest_limit(const TriggerRules& rules) {
  Nanos longest = rules.slower_than == kForever ? 0 : rules.slower_than;
  for (const auto& [endpoint, limit] : rules.slower_than_at)
    longest = std::max(longest, limit == kForever ? 0 : limit);
  return longest;
}

inline Nanos default_keep(const TriggerRules& rules) {
  constexpr Nanos kLeast = 10 * kSecond;
  // A request that hangs is reported up to 3 s past its limit, and an idle service sends 5 s at a time.
  constexpr Nanos kTimeToNotice = 8 * kSecond;
  return std::max(kLeast, longest_limit(rules) + kTimeToNotice);
}

}  // namespace longpole
