#include "recording/profiles/sample_types.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "recording/profiles/profile_stacks.h"

namespace longpole {
namespace {

// Go's names, and those of Pyroscope's .NET profiler.
constexpr auto kSynonyms =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"alloc_space", "alloc_size"},
                                                                  {"alloc_objects", "alloc_samples"},
                                                                  {"delay", "lock_time"},
                                                                  {"contentions", "lock_count"}});

// With seconds=N, Go subtracts one heap profile from another, and marks the result only by its duration.
// Continuous profilers set a duration too, but do not subtract the bytes in use. Theirs are recognised by a
// stack that holds more than it allocated in that time.
bool is_heap_change(const pprof::Profile& profile, const RuntimeTraits& runtime) {
  if (profile.duration_ns == 0 || profile.find_sample_type(kGrowthType)) return false;
  const std::optional<std::size_t> allocated = profile.find_sample_type("alloc_space");
  const std::optional<std::size_t> in_use = profile.find_sample_type("inuse_space");
  if (!allocated || !in_use) return runtime.has_own_profiler;

  // Both profiles were rounded before they were subtracted.
  constexpr std::int64_t kRounding = 16;
  const auto shrank = [&](const auto& sample) { return sample.values[*in_use] < 0; };
  const auto holds_more = [&](const auto& sample) {
    return sample.values[*in_use] > sample.values[*allocated] + kRounding;
  };
  return std::ranges::any_of(profile.samples, shrank) || std::ranges::none_of(profile.samples, holds_more);
}

// Go writes its goroutines, its threads and every custom profile in one form.
bool is_count_of_things(const pprof::Profile& profile, std::size_t type) {
  const std::string& name = profile.type_name(type);
  return name.starts_with("goroutine") ||
         (profile.sample_types.size() == 1 && name != "samples" && profile.period == 1 &&
          profile.label_of(profile.period_type) == name + "/count");
}

}  // namespace

std::optional<std::size_t> find_type(const pprof::Profile& profile, std::string_view name) {
  if (const std::optional<std::size_t> type = profile.find_sample_type(name)) return type;
  for (const auto& [ours, theirs] : kSynonyms) {
    if (name == ours || name == theirs) return profile.find_sample_type(name == ours ? theirs : ours);
  }
  return std::nullopt;
}

pprof::Unit unit_of_type(const pprof::Profile& profile, std::size_t type) {
  return pprof::unit_named(profile.strings[profile.sample_types[type].unit]);
}

std::int64_t period_in(const pprof::Profile& profile, std::string_view base) {
  const pprof::Unit unit = pprof::unit_named(profile.strings[profile.period_type.unit]);
  if (unit.base != base && !(unit.base.empty() && base == kBytes)) return 0;
  return std::clamp<std::int64_t>(profile.period, 0, INT64_MAX / unit.size) * unit.size;
}

Measure measure_of(const pprof::Profile& profile, std::size_t type, const RuntimeTraits& runtime) {
  const std::string& name = profile.type_name(type);
  const bool is_timed = profile.duration_ns > 0;
  if (name == kGrowthType) return Measure::change;
  if (name.starts_with("inuse_")) return is_heap_change(profile, runtime) ? Measure::change : Measure::level;
  if (is_count_of_things(profile, type)) return is_timed ? Measure::change : Measure::level;
  const bool is_counter =
      name == "alloc_space" || name == "alloc_objects" || name == "delay" || name == "contentions";
  return is_counter && !is_timed ? Measure::since_start : Measure::span;
}

std::int64_t object_size(const pprof::Profile& profile, const pprof::Profile::Sample& sample) {
  for (const pprof::Profile::Label& label : sample.labels) {
    if (profile.strings[label.key] == kSizeLabel) return label.number;
  }
  return 0;
}

}  // namespace longpole
