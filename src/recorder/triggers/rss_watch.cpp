#include "recorder/triggers/rss_watch.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/size.h"

namespace longpole {

std::optional<std::string> RssWatch::check(const Level& level, Nanos now) {
  constexpr Nanos kLeastTimeUnder = 2 * kSecond;
  const auto threshold = rules_.rss_over.value_or(
      static_cast<std::uint64_t>(rules_.rss_share_over.value_or(0) * static_cast<double>(level.limit)));
  if (threshold == 0 || level.bytes == 0) return std::nullopt;
  if (level.bytes <= threshold) {
    if (now - was_over_ >= std::max(kLeastTimeUnder, rules_.cooldown)) reported_ = 0;
    return std::nullopt;
  }
  was_over_ = now;
  // Within an episode, it must double to trigger again.
  if (level.bytes <= 2 * reported_) return std::nullopt;
  reported_ = level.bytes;
  return fmt::format(
      "{} reached {}, over {}", level.is_rss ? "the RSS" : "the runtime's memory", format_bytes(level.bytes),
      rules_.rss_over ? "its limit of " + format_bytes(threshold)
                      : fmt::format("{:g}% of its container's {}", 100 * rules_.rss_share_over.value_or(0),
                                    format_bytes(level.limit)));
}

}  // namespace longpole
