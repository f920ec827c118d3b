#pragma once

#include "recording/ring/ring_snapshot.h"
#include "runtimes/dotnet/wire/event.h"

namespace longpole::dotnet {

// Joins pieces and a rundown, each a .nettrace of its own, into one. At the light level, events of a higher
// one are left out.
void compose_nettrace(nettrace::TraceHeader header, const Pieces& pieces, Bytes rundown, Level level,
                      const ByteOutput& output);

}  // namespace longpole::dotnet
