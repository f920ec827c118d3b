#include "recording/profiles/heap_profiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "formats/pprof/writer.h"
#include "recording/profiles/profile_stacks.h"
#include "recording/profiles/sample_types.h"

namespace longpole {
namespace {

using Use = HeapProfile::Use;

struct Column {
  std::string_view type;
  std::string_view unit;
  std::int64_t Use::*figure;
};

constexpr std::array<Column, 6> kColumns{{{"alloc_objects", "count", &Use::allocated_objects},
                                          {"alloc_space", "bytes", &Use::allocated_bytes},
                                          {"inuse_objects", "count", &Use::in_use_objects},
                                          {"inuse_space", "bytes", &Use::in_use_bytes},
                                          {kGrowthType, "bytes", &Use::grown_bytes},
                                          {"inuse_jump", "bytes", &Use::jump_bytes}}};
// So that no sum over a damaged profile overflows.
constexpr double kLargestTotal = 0x1p60;

std::optional<HeapProfile> read_heap_columns(const pprof::Profile& profile, const ProfiledRuntime& runtime,
                                             StackTable& stacks) {
  const auto index_of_column = [&](std::string_view type, std::string_view unit) {
    const std::optional<std::size_t> index = find_type(profile, type);
    return index && (unit != kBytes || unit_of_type(profile, *index).base == kBytes) ? index : std::nullopt;
  };
  const std::optional<std::size_t> in_use = index_of_column("inuse_space", kBytes);
  const bool has_growth = index_of_column(kGrowthType, kBytes).has_value();
  if (!in_use && !has_growth && !index_of_column("alloc_space", kBytes)) return std::nullopt;
  HeapProfile heap{.bytes_per_sample = period_in(profile, kBytes),
                   .window = std::max<Nanos>(profile.duration_ns, 0),
                   .has_in_use = in_use.has_value(),
                   .has_growth = has_growth,
                   .runtime = &runtime.traits};
  if (profile.time_ns > 0) heap.time = WallTime{profile.time_ns};

  const std::vector<StackId> sample_stacks = intern_profile_stacks(profile, runtime.guess_owner, stacks);
  for (const Column& column : kColumns) {
    const std::optional<std::size_t> index = index_of_column(column.type, column.unit);
    if (!index) continue;
    const std::int64_t unit = unit_of_type(profile, *index).size;
    double magnitude = 0;
    for (std::size_t at = 0; at < profile.samples.size(); ++at) {
      const pprof::Profile::Sample& sample = profile.samples[at];
      const std::int64_t value = sample.values[*index] * unit;
      magnitude += std::abs(static_cast<double>(value));
      if (magnitude > kLargestTotal) return std::nullopt;
      heap.sites[{sample_stacks[at], object_size(profile, sample)}].*column.figure += value;
    }
  }

  if (in_use && measure_of(profile, *in_use, runtime.traits) == Measure::change) {
    heap.has_in_use = false;
    heap.has_growth = true;
    for (auto& [site, use] : heap.sites)
      use = {use.allocated_objects, use.allocated_bytes, 0, 0, use.in_use_bytes};
  }
  return heap;
}

}  // namespace

HeapProfile heap_profile_from(const std::string& name, const pprof::Profile& profile,
                              const ProfiledRuntime& runtime, StackTable& stacks) {
  if (std::optional<HeapProfile> heap = read_heap_columns(profile, runtime, stacks)) return std::move(*heap);
  throw Error(
      fmt::format("{} is a pprof profile of {}, not a usable one of the heap", name,
                  profile.label_of(profile.sample_types[profile.default_sample_type])),
      "Give the service's address, or save its heap: curl -o heap.pprof http://HOST:6060/debug/pprof/heap");
}

std::string heap_profile_to_pprof(const HeapProfile& profile, const StackTable& stacks) {
  const bool has_jump = profile.total(&Use::jump_bytes) > 0;
  const std::span columns = std::span(kColumns).first(kColumns.size() - (has_jump             ? 0
                                                                         : profile.window > 0 ? 1
                                                                                              : 2));
  pprof::Writer::Header header{.default_sample_type = "inuse_space",
                               .period_type = {"space", "bytes"},
                               .period = profile.bytes_per_sample,
                               .time_ns = static_cast<Nanos>(profile.time.value_or(WallTime{})),
                               .duration_ns = profile.window};
  for (const Column& column : columns) header.sample_types.push_back({column.type, column.unit});

  pprof::Writer writer(header);
  for (const auto& [site, use] : profile.sites) {
    std::vector<pprof::Writer::Frame> frames;
    for (StackId at = site.first; at != StackId::none; at = stacks.caller(at)) {
      frames.push_back({stacks.name(at), stacks.text(stacks.frame(at).file), stacks.frame(at).line});
    }
    std::vector<std::int64_t> values;
    for (const Column& column : columns) values.push_back(use.*column.figure);
    const pprof::Writer::Label size{kSizeLabel, {}, site.second};
    writer.add_sample(frames, values, {&size, 1});
  }
  return writer.finish();
}

}  // namespace longpole
