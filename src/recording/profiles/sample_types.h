// What the sample types of a pprof profile mean. The format leaves that to each profiler's habits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/pprof/profile.h"
#include "formats/pprof/units.h"
#include "model/profile.h"
#include "model/runtime_traits.h"

namespace longpole {

// The sample type that longpole adds to Go's own when it saves a window of the heap.
inline constexpr std::string_view kGrowthType = "inuse_growth";
inline constexpr std::string_view kSizeLabel = "bytes";

// Finds a sample type by its name, or by another profiler's name for the same thing.
std::optional<std::size_t> find_type(const pprof::Profile& profile, std::string_view name);

pprof::Unit unit_of_type(const pprof::Profile& profile, std::size_t type);

// How much of a base unit lies between two samples. Zero if the profile was sampled by something else.
std::int64_t period_in(const pprof::Profile& profile, std::string_view base);

Measure measure_of(const pprof::Profile& profile, std::size_t type, const RuntimeTraits& runtime);

// The size of each object in a heap profile's sample; zero if it does not say.
std::int64_t object_size(const pprof::Profile& profile, const pprof::Profile::Sample& sample);

}  // namespace longpole
