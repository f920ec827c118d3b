// Records a running .NET process for a profile. It takes one session, whose stream is the file.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "queries/sources/recordings.h"

namespace longpole {

enum class DotnetSamples : std::uint8_t { threads, allocations };

// Every way out stops the session. Throws Error if it cannot attach.
Recording record_dotnet_profile(ProcessId pid, DotnetSamples samples, const SourceOptions& source,
                                const CaptureContext& context);

}  // namespace longpole
