// Go's heap profile, from and to pprof, and the collector's totals that its text form ends with.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/pprof/profile.h"
#include "model/heap_profile.h"

namespace longpole::go {

// Empty if it is another kind of profile.
std::optional<HeapProfile> heap_profile_from(const pprof::Profile& profile, StackTable& stacks);

// Uncompressed. Growth is one more sample type, inuse_growth.
std::string heap_profile_to_pprof(const HeapProfile& profile, const StackTable& stacks);

// Each profile that we ask for allocates a megabyte or so, which would top the list of a quiet service.
void drop_profiler_sites(HeapProfile& profile, const StackTable& stacks);

std::optional<CollectorTotals> parse_collector_totals(std::string_view text);

}  // namespace longpole::go
