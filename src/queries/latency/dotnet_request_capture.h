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
#include "queries/sources/source_options.h"

namespace longpole {

inline constexpr double kDefaultMaxOverhead = 0.1;

struct RequestRecording {
  std::unique_ptr<Spool> bytes;
  std::string name;   // Of the process.
  std::string saved;  // Empty if there is no lasting copy.
};

// Every way out stops our sessions. Throws Error if it cannot attach, or the process serves no HTTP.
RequestRecording record_dotnet_requests(ProcessId pid, const SourceOptions& source, double max_overhead,
                                        const CaptureContext& context);

}  // namespace longpole
