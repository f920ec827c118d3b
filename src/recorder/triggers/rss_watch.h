// Finds when a process's RSS breaks its rule. Like the heap's rule, it fires at the start of an episode.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "recorder/settings.h"

namespace longpole {

class RssWatch {
 public:
  struct Level {
    std::uint64_t bytes = 0;
    std::uint64_t limit = 0;  // The container's; zero if there is none.
    bool is_rss = true;       // If not, it is what the runtime holds.
  };

  explicit RssWatch(const TriggerRules& rules) : rules_(rules) {}

  // Returns the reason for a snapshot, if one is due. `now` is on a monotonic clock.
  std::optional<std::string> check(const Level& level, Nanos now);

 private:
  const TriggerRules& rules_;
  std::uint64_t reported_ = 0;  // Zero outside an episode.
  Nanos was_over_ = 0;
};

}  // namespace longpole
