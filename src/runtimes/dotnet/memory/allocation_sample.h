// The runtime reports about one object in every 100 KB allocated, with its type and stack.
#pragma once

#include <cstdint>
#include <optional>

#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {

inline constexpr double kBytesPerSample = 102'400;

struct AllocationSample {
  Address address = 0;
  double bytes = 0;  // The allocation that this sample stands for.
  Bytes type;        // UTF-16, in the payload.
};

// Parses an allocation tick or, on .NET 10 and later, a random sample.
std::optional<AllocationSample> parse_allocation(EventKind kind, PayloadCursor payload);

}  // namespace longpole::dotnet
