// Fetches the profiles that a Go service makes itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "queries/sources/recordings.h"

namespace longpole {

std::vector<std::string_view> go_profile_types();

struct GoProfileRequest {
  std::string page;
  bool is_timed = false;  // It covers the endpoint's duration, and not the process's whole life.
};

// What to ask for: the page that the URL names if it has the type, else the one that has. Empty if the type
// needs a trace, or there is none like it.
std::optional<GoProfileRequest> go_profile_request(const GoEndpoint& endpoint, std::string_view type);

// Throws Error.
Recording fetch_go_profile(const GoEndpoint& endpoint, const GoProfileRequest& request,
                           const std::string& save, const CaptureContext& context);

}  // namespace longpole
