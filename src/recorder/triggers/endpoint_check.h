// Notices a --slower-than limit for an endpoint that gets no requests, as when its name has a typo.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "base/warnings.h"
#include "recorder/settings.h"

namespace longpole {

class EndpointCheck {
 public:
  explicit EndpointCheck(const TriggerRules& rules);

  // Notes that a request to this endpoint has begun. It `is_listed` if `latency` would print it.
  void see(std::string_view endpoint, bool is_listed, Nanos now);
  // Warns once, after the service has had a few seconds to show its endpoints, or at
  // once if `now` is kForever.
  void report(Nanos now, Warnings& warnings);

 private:
  std::set<std::string, std::less<>> unmatched_;
  std::set<std::string, std::less<>> seen_;
  Nanos first_seen_at_ = kForever;
};

}  // namespace longpole
