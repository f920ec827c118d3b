#include "analysis/heap_profile_ranking.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/sample_tally.h"
#include "base/text.h"

namespace longpole {
namespace {

using Use = HeapProfile::Use;

// The profiler takes each byte with the same small chance, and scales up what it took. This undoes that.
std::uint64_t samples_behind(std::int64_t bytes, std::int64_t object_size, std::int64_t bytes_per_sample) {
  const auto size = static_cast<double>(std::max<std::int64_t>(object_size, 1));
  const double chance = bytes_per_sample > 1 ? -std::expm1(-size / static_cast<double>(bytes_per_sample)) : 1;
  return std::max<std::uint64_t>(1, std::llround(static_cast<double>(bytes) / size * chance));
}

// Growth is net for each function, since one of its stacks may shrink as another grows.
SampleTally tally(const HeapProfile& profile, std::int64_t Use::*figure, const StackTable& stacks) {
  std::map<FunctionId, std::int64_t> shrunk;
  for (const auto& [site, use] : profile.sites) {
    if (use.*figure < 0) shrunk[blamed_function(stacks, site.first)] -= use.*figure;
  }
  SampleTally sums(stacks);
  for (const auto& [site, use] : profile.sites) {
    if (use.*figure <= 0) continue;
    std::int64_t& debt = shrunk[blamed_function(stacks, site.first)];
    const std::int64_t bytes = std::max<std::int64_t>(use.*figure - debt, 0);
    debt -= use.*figure - bytes;
    if (bytes == 0) continue;
    sums.add({.stack = site.first,
              .bytes = static_cast<std::uint64_t>(bytes),
              .count = samples_behind(bytes, site.second, profile.bytes_per_sample)});
  }
  return sums;
}

}  // namespace

std::optional<HeapProfile> heap_difference(const HeapProfile& earlier, const HeapProfile& later,
                                           Nanos window) {
  if (later.total(&Use::allocated_bytes) < earlier.total(&Use::allocated_bytes)) return std::nullopt;
  HeapProfile difference = later;
  difference.window = std::max<Nanos>(window, 1);
  for (auto& [site, use] : difference.sites) use.grown_bytes = use.in_use_bytes;
  for (const auto& [site, before] : earlier.sites) {
    Use& use = difference.sites[site];
    use.allocated_objects -= before.allocated_objects;
    use.allocated_bytes -= before.allocated_bytes;
    use.grown_bytes -= before.in_use_bytes;
    if (use.allocated_bytes < 0) return std::nullopt;
  }
  return difference;
}

MemoryReport rank_heap_profile(const HeapProfile& profile, bool wants_growth, const StackTable& stacks,
                               Warnings& warnings) {
  const SampleTally allocated = tally(profile, &Use::allocated_bytes, stacks);
  const SampleTally in_use = tally(profile, &Use::in_use_bytes, stacks);
  const bool lists_growth = profile.window > 0 && (wants_growth || !profile.has_in_use);

  MemoryReport report{.runtime = Runtime::go, .until = profile.window, .recorded = profile.window};
  if (profile.time) report.start = WallTime{static_cast<Nanos>(*profile.time) - profile.window};
  report.allocated_bytes = allocated.bytes();
  report.allocation_samples = allocated.samples();
  report.allocations = allocated.rows();
  ProfileBuilder by_stack;
  for (const auto& [site, use] : profile.sites) by_stack.add(site.first, use.allocated_bytes, 0);
  report.detail.allocation_stacks = by_stack.rows();
  report.profile = {profile.window, in_use.bytes(), in_use.rows(), lists_growth};
  for (BytesRow& row : lists_growth ? tally(profile, &Use::grown_bytes, stacks).rows() : in_use.rows()) {
    const std::uint64_t bytes = row.bytes;
    report.retained.push_back({std::move(row), bytes});
  }
  if (profile.window > 0) {
    report.heap_growth_bytes_per_s =
        static_cast<double>(profile.total(&Use::grown_bytes)) * kSecond / static_cast<double>(profile.window);
  }

  FrameCount frames;
  allocated.count_frames(frames);
  in_use.count_frames(frames);
  if (frames.all > 0) report.resolved_frames = 1 - frames.unnamed / frames.all;
  if (const std::uint64_t samples = std::max(allocated.samples(), in_use.samples());
      samples < kFewestSamples) {
    warnings.add(Warning::few_samples, counted(samples, "sample"));
  }
  return report;
}

}  // namespace longpole
