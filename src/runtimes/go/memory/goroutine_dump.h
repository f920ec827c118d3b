#pragma once

#include <cstddef>
#include <optional>

#include "formats/pprof/profile.h"
#include "model/footprint/process_evidence.h"

namespace longpole::go {

// Nothing unless it is a goroutine or goroutineleak profile. The groups are largest first, without those that
// only serve the profile. Throws Error if they are past the limit.
std::optional<GoroutineDump> read_goroutine_dump(const pprof::Profile& profile);

// For a dump that is one of many to be kept. The finalizer's goroutine stays, too.
void keep_largest_groups(GoroutineDump& dump);

// Copies the counts of a goroutineleak profile to the same goroutines in `dump`.
void mark_leaked(GoroutineDump& dump, const GoroutineDump& leaked);

// The function that a goroutine was started with.
std::string_view entry_of(const GoroutineGroup& group);

}  // namespace longpole::go
