// What is particular to Go's heap profile.
#pragma once

#include <optional>
#include <string_view>

#include "model/heap_profile.h"

namespace longpole::go {

// Each profile that we ask for allocates a megabyte or so, which would top the list of a quiet service.
void drop_profiler_sites(HeapProfile& profile, const StackTable& stacks);

// Reads the totals at the end of the profile's text form. It leaves `reading` alone if they are not there.
void read_runtime_totals(std::string_view text, ProcessReading& reading);

// The value of GOMEMLIMIT. Zero for "off", and for anything that Go would refuse.
std::uint64_t parse_memory_limit(std::string_view text);

}  // namespace longpole::go
