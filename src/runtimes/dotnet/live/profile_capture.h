// Records a running .NET process for a profile. It takes one session, whose stream is the file.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "model/ids.h"
#include "recording/capture_context.h"
#include "recording/recording.h"
#include "runtimes/source_options.h"

namespace longpole::dotnet {

enum class SampledThing : std::uint8_t { threads, allocations };

// Every exit path stops the session. Throws Error if it cannot attach.
Recording record_samples(ProcessId pid, SampledThing samples, const SourceOptions& source,
                         const CaptureContext& context);

}  // namespace longpole::dotnet
