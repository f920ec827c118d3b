#include "analysis/memory/heap_profile_ranking.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/blame/blame.h"
#include "analysis/memory/heap_history.h"
#include "analysis/memory/sample_tally.h"
#include "base/text.h"

namespace longpole {
namespace {

using Use = HeapProfile::Use;

// The z-scores that growth needs. A function needs more, since each of many functions could be a fluke.
constexpr double kEvidenceOfHeapGrowth = 2.5;
constexpr double kEvidenceOfFunctionGrowth = 3;

HeapSamples samples_behind(double bytes, const HeapProfile::Site& site, const Use& use,
                           const HeapProfile& profile) {
  const auto mean = [](std::int64_t total, std::int64_t objects) {
    return objects == 0 ? 0 : total / objects;
  };
  std::int64_t size = site.second;
  if (size == 0) size = mean(use.allocated_bytes, use.allocated_objects);
  if (size == 0) size = mean(use.in_use_bytes, use.in_use_objects);
  return {bytes, static_cast<double>(size), profile.bytes_per_sample};
}

// Growth is net for each function, since one of its stacks may shrink as another grows.
SampleTally tally(const HeapProfile& profile, std::int64_t Use::*figure, const StackTable& stacks) {
  std::map<FunctionId, std::int64_t> shrunk;
  for (const auto& [site, use] : profile.sites) {
    if (use.*figure < 0) shrunk[function_to_blame(site.first, stacks)] -= use.*figure;
  }
  SampleTally sums(stacks);
  for (const auto& [site, use] : profile.sites) {
    if (use.*figure <= 0) continue;
    std::int64_t& debt = shrunk[function_to_blame(site.first, stacks)];
    const std::int64_t bytes = std::max<std::int64_t>(use.*figure - debt, 0);
    debt -= use.*figure - bytes;
    if (bytes == 0) continue;
    sums.add({.stack = site.first,
              .bytes = static_cast<std::uint64_t>(bytes),
              .count = static_cast<std::uint64_t>(
                  samples_behind(static_cast<double>(bytes), site, use, profile).count)});
  }
  return sums;
}

struct Growth {
  double bytes = 0;
  double variance = 0;

  [[nodiscard]] bool is_beyond(double evidence) const { return bytes > evidence * std::sqrt(variance); }
};

// In a steady heap, sampled objects come and go, and each shows as half a megabyte gained or lost. So unless
// the whole heap grew, a function is listed only if its own growth exceeds that noise.
std::vector<BytesRow> rows_that_grew(const HeapProfile& profile, const StackTable& stacks) {
  Growth whole;
  std::map<FunctionId, Growth> by_function;
  for (const auto& [site, use] : profile.sites) {
    const auto bytes = static_cast<double>(use.grown_bytes);
    const double turnover = turnover_behind(
        bytes, static_cast<double>(use.allocated_bytes),
        profile.has_in_use ? std::optional(static_cast<double>(use.in_use_bytes)) : std::nullopt);
    const double variance =
        turnover * turnover * samples_behind(turnover, site, use, profile).relative_variance;
    for (Growth* sum : {&whole, &by_function[function_to_blame(site.first, stacks)]})
      *sum = {sum->bytes + bytes, sum->variance + variance};
  }
  std::vector<BytesRow> rows = tally(profile, &Use::grown_bytes, stacks).rows();
  if (whole.is_beyond(kEvidenceOfHeapGrowth)) return rows;
  std::erase_if(rows, [&](const BytesRow& row) {
    return !by_function[function_to_blame(row.stack, stacks)].is_beyond(kEvidenceOfFunctionGrowth);
  });
  return rows;
}

}  // namespace

MemoryReport rank_heap_profile(const HeapProfile& profile, bool wants_growth, const StackTable& stacks,
                               Warnings& warnings) {
  const SampleTally allocated = tally(profile, &Use::allocated_bytes, stacks);
  const SampleTally in_use = tally(profile, &Use::in_use_bytes, stacks);
  const bool lists_growth = profile.window > 0 && profile.has_growth && (wants_growth || !profile.has_in_use);

  MemoryReport report{.runtime = profile.runtime, .until = profile.window, .recorded = profile.window};
  if (profile.time) report.start = WallTime{static_cast<Nanos>(*profile.time) - profile.window};
  report.allocated_bytes = allocated.bytes();
  report.allocation_samples = allocated.samples();
  report.allocations = allocated.rows();
  ProfileBuilder by_stack;
  for (const auto& [site, use] : profile.sites) by_stack.add(site.first, use.allocated_bytes, 0);
  report.detail.allocation_stacks = by_stack.rows();
  report.profile = {profile.window, in_use.bytes(), in_use.rows(), lists_growth};
  for (BytesRow& row : lists_growth ? rows_that_grew(profile, stacks) : in_use.rows()) {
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

MemoryReport rank_heap_observation(const HeapObservation& observed, bool wants_growth,
                                   const StackTable& stacks, Warnings& warnings) {
  MemoryReport report = rank_heap_profile(observed.profile, wants_growth, stacks, warnings);
  report.start = observed.start;
  report.until = report.recorded = observed.duration;
  HeapHistory history;
  for (const auto& [time, bytes] : observed.sizes) history.add(time, bytes);
  report.heap = history.steps();
  if (observed.totals) {
    report.full_collections = report.collections = observed.totals->collections;
    report.profile.value().heap_bytes = observed.totals->heap_bytes;
  }
  return report;
}

}  // namespace longpole
