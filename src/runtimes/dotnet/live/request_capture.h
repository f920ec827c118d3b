// Records the requests of a running ASP.NET Core service, within a budget:
//
//   probe    counts requests for a moment
//   windows  full tracing; one for the whole time if the service has CPU to spare
//   code     method loads throughout, and a list of all methods at the end
//
// The result is a file, so a live answer and a later one from the saved copy are the same.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "io/spool.h"
#include "model/ids.h"
#include "recording/capture_context.h"
#include "recording/recording.h"
#include "runtimes/source_options.h"

namespace longpole::dotnet {

// Every exit path stops our sessions. Throws Error if it cannot attach, or the process serves no HTTP.
Recording record_requests(ProcessId pid, const SourceOptions& source, const CaptureContext& context);

}  // namespace longpole::dotnet
