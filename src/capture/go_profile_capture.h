// Fetches the profiles that a Go service makes itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/recordings.h"

namespace longpole {

std::vector<std::string_view> go_profile_types();

// The page to ask for: the one that `url` ends in if it has the type, else the one that has. Empty if the
// type needs a trace, or there is none like it.
std::optional<std::string_view> go_profile_page(std::string_view url, std::string_view type);

// The CPU profile covers the endpoint's duration. The others do if one was given, and else the process's
// whole life. Throws Error.
Recording fetch_go_profile(const GoEndpoint& endpoint, std::string_view page, const std::string& save,
                           const CaptureContext& context);

}  // namespace longpole
