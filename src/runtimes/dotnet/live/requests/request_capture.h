// Records the requests of a running .NET service, within a budget:
//
//   probe    counts requests for a moment
//   windows  the events that explain them; one for the whole time if the budget allows
//   code     method loads throughout, and a list of all methods at the end
//
// The result is a file, so a live answer and a later one from the saved copy are the same.
#pragma once

#include <functional>
#include <optional>

#include "base/pattern.h"
#include "recording/capture_context.h"
#include "recording/recording.h"
#include "runtimes/dotnet/live/sessions/transport.h"
#include "runtimes/source_options.h"

namespace longpole::dotnet {

struct CaptureAim {
  std::optional<Pattern> handler;  // Runs of it are the requests.
  bool with_profiles = false;      // Threads are sampled whether or not the requests need it.
  // Once this is true threads are sampled, to show which code spends the quota.
  std::function<bool()> is_throttled = [] { return false; };
};

// Every exit path stops our sessions. Throws Error if it cannot attach, or the process serves no HTTP.
Recording record_requests(Transport& transport, const CaptureAim& aim, const SourceOptions& source,
                          const CaptureContext& context);

}  // namespace longpole::dotnet
