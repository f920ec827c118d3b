// Notices a --slower-than limit whose endpoint no request has had, as after a slip in its name.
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

  // A request of this name has begun. It `is_listed` if `latency` would print it.
  void see(std::string_view endpoint, bool is_listed, Nanos now);
  // Warns once: when the service has had some seconds to show its endpoints, or for kForever at once.
  void report(Nanos now, Warnings& warnings);

 private:
  std::set<std::string, std::less<>> unmatched_;
  std::set<std::string, std::less<>> seen_;
  Nanos first_seen_at_ = kForever;
};

}  // namespace longpole
