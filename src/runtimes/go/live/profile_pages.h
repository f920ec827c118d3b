// Fetches the profiles that a Go service makes itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "recording/capture_context.h"
#include "recording/recording.h"
#include "runtimes/go/live/endpoint.h"

namespace longpole::go {

std::vector<std::string_view> served_profile_types();

struct PageRequest {
  std::string page;
  bool is_timed = false;  // The profile covers the endpoint's duration, and not the process's whole life.
};

// Picks the page that the URL names if that has the type, or else the type's usual page. Empty if the type
// needs a trace or is unknown.
std::optional<PageRequest> page_for_profile(const PprofEndpoint& endpoint, std::string_view type);

// Throws Error.
Recording record_profile_page(const PprofEndpoint& endpoint, const PageRequest& request,
                              const std::string& save, const CaptureContext& context);

}  // namespace longpole::go
