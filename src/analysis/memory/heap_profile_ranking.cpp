#include "analysis/memory/heap_profile_ranking.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/blame/byte_blamer.h"
#include "analysis/footprint/goroutine_ranking.h"
#include "analysis/footprint/memory_finding.h"
#include "analysis/footprint/process_account.h"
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
  std::map<std::uint64_t, std::int64_t> shrunk;
  for (const auto& [site, use] : profile.sites) {
    if (use.*figure < 0) shrunk[call_site_of(site.first, stacks)] -= use.*figure;
  }
  SampleTally sums(stacks);
  for (const auto& [site, use] : profile.sites) {
    if (use.*figure <= 0) continue;
    std::int64_t& debt = shrunk[call_site_of(site.first, stacks)];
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
  std::map<std::uint64_t, Growth> by_function;
  for (const auto& [site, use] : profile.sites) {
    const auto bytes = static_cast<double>(use.grown_bytes);
    const double turnover = turnover_behind(
        bytes, static_cast<double>(use.allocated_bytes),
        profile.has_in_use ? std::optional(static_cast<double>(use.in_use_bytes)) : std::nullopt);
    const double variance =
        turnover * turnover * samples_behind(turnover, site, use, profile).relative_variance;
    for (Growth* sum : {&whole, &by_function[call_site_of(site.first, stacks)]})
      *sum = {sum->bytes + bytes, sum->variance + variance};
  }
  std::vector<BytesRow> rows = tally(profile, &Use::grown_bytes, stacks).rows(*profile.runtime);
  if (whole.is_beyond(kEvidenceOfHeapGrowth)) return rows;
  std::erase_if(rows, [&](const BytesRow& row) {
    return !by_function[call_site_of(row.stack, stacks)].is_beyond(kEvidenceOfFunctionGrowth);
  });
  return rows;
}

// The collector's share of the CPUs counts from the process's start. With its age, the difference between two
// readings gives the share between them. It runs on a quarter of the CPUs, so it takes four times that much
// time.
double collector_share_between(const ProcessReading& first, const ProcessReading& last) {
  constexpr double kTimePerCpuShare = 4;
  const auto spent_by = [](const ProcessReading& each) {
    return static_cast<double>(each.collector_ppm) * static_cast<double>(each.age);
  };
  const double ppm = last.age > first.age && first.age > 0
                         ? (spent_by(last) - spent_by(first)) / static_cast<double>(last.age - first.age)
                         : static_cast<double>(last.collector_ppm);
  return std::clamp(kTimePerCpuShare * ppm / 1e6, 0.0, 1.0);
}

void add_collections(MemoryReport& report, std::span<const ProcessReading> readings) {
  HeapHistory history;
  std::uint64_t live = 0;
  std::vector<ProcessReading> totals;
  for (const ProcessReading& reading : readings) {
    const Nanos time = static_cast<Nanos>(reading.time) - static_cast<Nanos>(readings.front().time);
    if (reading.live > 0 && std::exchange(live, reading.live) != reading.live) history.add(time, live);
    if (reading.heap > 0) totals.push_back(reading);
  }
  report.heap = history.steps();
  if (totals.empty()) return;
  const auto gain_in = [&](std::uint64_t ProcessReading::*figure) {
    return totals.back().*figure - std::min(totals.back().*figure, totals.front().*figure);
  };
  report.full_collections = report.collections = gain_in(&ProcessReading::collections);
  report.forced_collections = gain_in(&ProcessReading::forced_collections);
  report.collector_share = collector_share_between(totals.front(), totals.back());
  report.profile.value().heap_bytes = totals.back().objects;
  if (report.collections > 0)
    report.allocated_per_collection = gain_in(&ProcessReading::allocated) / report.collections;
}

void add_jump_suspects(MemoryReport& report, const HeapProfile& profile, const StackTable& stacks) {
  for (const BytesRow& row : tally(profile, &Use::jump_bytes, stacks).rows(*profile.runtime)) {
    if (row.bytes >= report.jump.value().bytes / 10)
      report.jump_suspects.push_back({row.stack, row.bytes, row.share, true, row.blamed});
  }
}

}  // namespace

MemoryReport rank_heap_profile(const HeapProfile& profile, bool wants_growth, StackTable& stacks,
                               Warnings& warnings) {
  const SampleTally allocated = tally(profile, &Use::allocated_bytes, stacks);
  const SampleTally in_use = tally(profile, &Use::in_use_bytes, stacks);
  const bool lists_growth = profile.window > 0 && profile.has_growth && (wants_growth || !profile.has_in_use);

  MemoryReport report{.runtime = profile.runtime, .until = profile.window, .recorded = profile.window};
  if (profile.time) report.start = WallTime{static_cast<Nanos>(*profile.time) - profile.window};
  report.allocated_bytes = allocated.bytes();
  report.allocation_samples = allocated.samples();
  report.allocations = allocated.rows(*profile.runtime);
  ProfileBuilder by_stack;
  for (const auto& [site, use] : profile.sites) by_stack.add(site.first, use.allocated_bytes, 0);
  report.detail.allocation_stacks = by_stack.rows();
  ProfiledHeap& heap = report.profile.emplace(
      ProfiledHeap{profile.window, in_use.bytes(), in_use.rows(*profile.runtime), lists_growth});
  if (profile.window > 0 && profile.has_growth) heap.grown = rows_that_grew(profile, stacks);
  for (const BytesRow& row : lists_growth ? heap.grown : heap.in_use)
    report.retained.push_back({row, row.bytes});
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
  report.finding = choose_memory_finding(report, stacks);
  return report;
}

MemoryReport rank_heap_observation(const HeapProfile& profile, const ProcessEvidence& process,
                                   bool wants_growth, StackTable& stacks, Warnings& warnings) {
  MemoryReport report = rank_heap_profile(profile, wants_growth, stacks, warnings);
  if (!process.readings.empty()) {
    report.start = process.readings.front().time;
    report.trend_span = report.until = report.recorded =
        static_cast<Nanos>(process.readings.back().time) - static_cast<Nanos>(process.readings.front().time);
    add_collections(report, process.readings);
    account_for_process(report, process.readings);
    if (!report.jump) report.jump = find_spike(series_of(report.heap));
    if (report.jump) add_jump_suspects(report, profile, stacks);
  }
  rank_goroutines(report, process.dumps, stacks);
  report.finding = choose_memory_finding(report, stacks);
  return report;
}

MemoryReport rank_goroutine_dumps(std::span<const GoroutineDump> dumps, const RuntimeTraits& runtime,
                                  StackTable& stacks) {
  MemoryReport report{.runtime = &runtime};
  rank_goroutines(report, dumps, stacks);
  report.finding = choose_memory_finding(report, stacks);
  return report;
}

}  // namespace longpole
