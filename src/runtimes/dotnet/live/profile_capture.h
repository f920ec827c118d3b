// Records a running .NET process for a profile. It ends early if sampling costs more than a tenth of a core,
// averaged over the time that was asked for.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "recording/capture_context.h"
#include "recording/recording.h"
#include "runtimes/dotnet/live/sessions/transport.h"
#include "runtimes/source_options.h"

namespace longpole::dotnet {

enum class SampledThing : std::uint8_t { threads, allocations };

// Every exit path stops our sessions. Throws Error if it cannot attach.
Recording record_samples(Transport& transport, SampledThing samples, const SourceOptions& source,
                         const CaptureContext& context);

}  // namespace longpole::dotnet
