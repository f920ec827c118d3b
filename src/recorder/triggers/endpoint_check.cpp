#include "recorder/triggers/endpoint_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace longpole {
namespace {

constexpr Nanos kTimeToShowEndpoints = 5 * kSecond;
constexpr std::size_t kMostEndpointsRemembered = 1000;
constexpr std::size_t kMostEndpointsListed = 10;

std::string as_words(const std::vector<std::string>& names) {
  std::string words;
  for (const std::string& name : names) words += (words.empty() ? "" : ", ") + shell_word(name);
  return words;
}

}  // namespace

EndpointCheck::EndpointCheck(const TriggerRules& rules) {
  for (const auto& [endpoint, limit] : rules.slower_than_at) unmatched_.insert(endpoint);
}

void EndpointCheck::see(std::string_view endpoint, bool is_listed, Nanos now) {
  if (unmatched_.empty()) return;
  unmatched_.erase(std::string(endpoint));
  if (!is_listed) return;
  first_seen_at_ = std::min(first_seen_at_, now);
  if (seen_.size() < kMostEndpointsRemembered) seen_.emplace(endpoint);
}

void EndpointCheck::report(Nanos now, Warnings& warnings) {
  if (unmatched_.empty() || (now != kForever && now - first_seen_at_ < kTimeToShowEndpoints)) return;
  std::vector<std::string> seen(seen_.begin(), seen_.end());
  // Names that resemble an unmatched one come first, since they were probably meant.
  std::ranges::stable_partition(seen, [&](const std::string& name) {
    return std::ranges::any_of(
        unmatched_, [&](const std::string& given) { return contains(name, given) || contains(given, name); });
  });
  seen.resize(std::min(seen.size(), kMostEndpointsListed));
  std::string names = seen.empty() ? "no request was seen" : "seen so far: " + as_words(seen);
  if (seen_.size() > seen.size()) names += fmt::format(" and {} more", seen_.size() - seen.size());
  warnings.add(Warning::endpoint_not_seen,
               fmt::format("{}; {}", as_words({unmatched_.begin(), unmatched_.end()}), names));
  unmatched_.clear();
  seen_.clear();
}

}  // namespace longpole
