// The block that opens a stream.
#pragma once

#include <optional>

#include "base/byte_writer.h"
#include "runtimes/dotnet/wire/event.h"

namespace longpole::nettrace {

std::optional<TraceHeader> parse_trace_header(Bytes payload, std::uint32_t version);

// Writes the header in the format of version 4.
void write_trace_header(ByteWriter& out, const TraceHeader& header);

}  // namespace longpole::nettrace
