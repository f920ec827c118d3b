#include "analysis/memory/memory_ranking.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/blame/byte_blamer.h"
#include "analysis/footprint/memory_finding.h"
#include "base/text.h"

namespace longpole {
namespace {

// Where GC triggers are a fair sample of the bytes, they are a trace's only evidence, and a large heap has
// few of them. Fewer than this get a warning.
constexpr std::uint64_t kFewestFairTriggers = 100;
constexpr std::uint64_t kFewestCollectionsToMeasure = 20;
// Samples are scaled up to the total by at most this factor, so they must account for half of the bytes.
constexpr int kMostSampleScale = 2;

bool is_allocation(GcReason reason) {
  return reason == GcReason::small_allocation || reason == GcReason::large_allocation ||
         reason == GcReason::allocation;
}

void warn_of_thin_evidence(const MemoryReport& report, Warnings& warnings) {
  std::uint64_t triggers = 0;
  for (const TriggerRow& row : report.gc_triggers) triggers += is_allocation(row.reason) ? row.count : 0;
  const bool are_triggers_fair = report.runtime->triggers_sample_bytes;
  if (report.allocations.empty() && triggers > 0 && !are_triggers_fair)
    warnings.add(Warning::trigger_stacks_only);

  const std::uint64_t evidence = report.allocations.empty() ? triggers : report.allocation_samples;
  if (evidence > 0 && evidence < (are_triggers_fair ? kFewestFairTriggers : kFewestSamples)) {
    warnings.add(Warning::few_samples,
                 counted(evidence, report.allocations.empty() ? "trigger stack" : "sample"));
  }
  if (!report.retained.empty() && report.retained.front().confirmed_bytes == 0) {
    warnings.add(Warning::retention_unconfirmed);
  }
}

}  // namespace

void MemoryRanking::begin(const RuntimeTraits& runtime, std::optional<WallTime> start) {
  if (!std::exchange(has_begun_, true)) {
    totals_.runtime = &runtime;
    totals_.start = start;
    since_ = offset_or(window_.since, start, -kForever);
    until_ = offset_or(window_.until, start, kForever);
  } else if (&runtime != totals_.runtime) {
    throw MixedRuntimes(*totals_.runtime, runtime);
  }
  detailer_.begin_recording();
  repeats_.begin_recording();
  shift_ = recorded_.begin_recording(start);
}

bool MemoryRanking::in_window(Nanos from, Nanos until) const {
  return until + shift_ >= since_ && from + shift_ <= until_;
}

bool MemoryRanking::is_in_newest_recording() {
  if (shift_ > trend_shift_) {
    trend_ = {};
    footprint_.forget_history();
    trend_shift_ = shift_;
  }
  return shift_ == trend_shift_;
}

void MemoryRanking::on_collection(const Collection& collection) {
  on_covered(collection.time, collection.time);
  if (!in_window(collection.time - collection.duration, collection.time)) return;
  replicas_.add(collection);
  if (repeats_.is_repeat(collection)) return;
  ++totals_.collections;
  measured_collections_ += collection.allocated_bytes > 0 && !collection.is_background ? 1 : 0;
  totals_.full_collections += collection.is_full ? 1 : 0;
  totals_.total_pause += collection.pause;
  totals_.forced_collections += collection.reason == GcReason::induced ? 1 : 0;
  totals_.collections_short_of_memory += collection.is_short_of_memory ? 1 : 0;
  collecting_time_ += totals_.runtime->paces_by_growth ? collection.duration : collection.pause;
  totals_.longest_pause = std::max(totals_.longest_pause, collection.pause);
  totals_.allocated_bytes += collection.allocated_bytes;

  history_.add(collection.time + shift_, collection.heap_bytes);
  attribution_.add(collection, shift_);
  if (is_in_newest_recording()) {
    trend_.add(collection.time + shift_, collection.heap_bytes);
    footprint_.add(collection, shift_);
  }

  Triggers& triggers = triggers_[{collection.stack, collection.reason}];
  triggers.count += collection.shares_trigger ? 0 : 1;
  triggers.pause += collection.pause;
  triggers.full_count += collection.is_full ? 1 : 0;
  // The first collection may itself be the one that shows a spike.
  const std::uint64_t before = largest_heap_.value_or(
      collection.heap_bytes - std::min(collection.heap_bytes, collection.allocated_bytes));
  largest_heap_ = std::max(before, collection.heap_bytes);
  triggers.heap_rise += *largest_heap_ - before;
  detailer_.add(collection, shift_, *largest_heap_ - before, history_);
}

void MemoryRanking::on_allocation(const Sample& sample) {
  on_covered(sample.time, sample.time);
  if (!in_window(sample.time, sample.time)) return;
  allocations_.add(sample);
  attribution_.add(sample, shift_);
  detailer_.add(sample);
}

void MemoryRanking::on_survivor(const Sample& sample, Fate fate) {
  if (!in_window(sample.time, sample.time)) return;
  Fates& fates = fates_[call_site_of(sample.stack, stacks_)];
  switch (fate) {
    case Fate::young: young_.push_back(sample); return;
    case Fate::freed_young: fates.freed_young_bytes += sample.bytes; return;
    case Fate::freed: fates.freed_bytes += sample.bytes; break;
    case Fate::alive: fates.confirmed_bytes += sample.bytes; [[fallthrough]];
    case Fate::unconfirmed: retained_.add(sample); break;
  }
  fates.grew_old_bytes += sample.bytes;
}

void MemoryRanking::on_sighting(Nanos time, Sighting what, StackId stack) {
  if (in_window(time, time) && is_in_newest_recording()) footprint_.note(time + shift_, what, stack);
}

void MemoryRanking::on_process(const ProcessEvidence& evidence) {
  if (!totals_.start || evidence.empty() || !is_in_newest_recording()) return;
  const auto is_outside = [this](const auto& each) {
    const Nanos time = static_cast<Nanos>(each.time) - static_cast<Nanos>(totals_.start.value());
    return time < since_ || time > until_;
  };
  ProcessEvidence inside = evidence;
  std::erase_if(inside.readings, is_outside);
  std::erase_if(inside.dumps, is_outside);
  footprint_.add(inside);
}

// A loss is noticed some time after it happens, so it counts whatever the window.
void MemoryRanking::on_lost(Nanos /*time*/, std::uint64_t events) {
  totals_.events_lost += events;
}

void MemoryRanking::on_covered(Nanos from, Nanos until) {
  covered_from_ = std::min(covered_from_, from + shift_);
  covered_until_ = std::max(covered_until_, until + shift_);
  const Nanos first = std::max(from + shift_, since_);
  const Nanos last = std::min(until + shift_, until_);
  recorded_.cover(first, last);
  replicas_.cover(first, last);
}

MemoryReport MemoryRanking::finish(Warnings& warnings) const {
  MemoryReport report = totals_;
  if (covered_from_ <= covered_until_) {
    check_window();
    report.from = std::max(covered_from_, since_);
    report.until = std::min(covered_until_, until_);
  }
  report.recorded = recorded_.total();
  report.allocated_per_collection = report.allocated_bytes / std::max<std::uint64_t>(report.collections, 1);
  report.heap = history_.steps();
  if (!report.has_many_heaps) {
    report.jump = history_.jump();
    const auto [from, until] = recorded_.span_of(trend_shift_);
    report.heap_growth_bytes_per_s = trend_.bytes_per_second(from, until);
    report.trend_span = until - from;
  }
  report.replicas = replicas_.compare();
  report.gc_triggers = rank_triggers();
  report.retained = rank_retained();
  report.resolved_frames = resolved_frames();
  report.detail = detailer_.finish(report.heap);
  rank_allocations(report, warnings);
  report.collector_share =
      report.recorded > 0 ? std::min(in_seconds(collecting_time_) / in_seconds(report.recorded), 1.0) : 0;
  const bool has_heap_jumped = report.jump.has_value();
  if (!report.has_many_heaps) footprint_.fill(report, stacks_);
  if (report.jump) report.jump_suspects = attribution_.suspects(*report.jump, *report.runtime);
  report.finding = choose_memory_finding(report, stacks_);
  // A runtime takes memory for a growing heap in steps, and such a step is no news.
  if (report.finding.basis == MemoryFinding::Basis::heap_growth && !has_heap_jumped &&
      report.jump_suspects.empty())
    report.jump.reset();

  if (report.events_lost > 0) warnings.add(Warning::events_lost, counted(report.events_lost, "event"));
  warn_of_thin_evidence(report, warnings);
  return report;
}

void MemoryRanking::check_window() const {
  if (since_ <= covered_until_ && until_ >= covered_from_) return;
  const auto spelled = [this](Nanos time) {
    if (!totals_.start) return format_duration(time);
    return fmt::format("{} ({})", format_rfc3339(WallTime{static_cast<Nanos>(*totals_.start) + time}),
                       format_duration(time));
  };
  throw Error("--since and --until leave nothing of the recording",
              fmt::format("It runs from {} to {}.", spelled(covered_from_), spelled(covered_until_)));
}

std::vector<TriggerRow> MemoryRanking::rank_triggers() const {
  std::map<std::pair<FunctionId, GcReason>, TriggerRow> by_function;
  std::uint64_t total = 0;
  ByteBlamer blamer(stacks_, *totals_.runtime);
  for (const auto& [key, triggers] : triggers_) blamer.weigh(key.first, static_cast<double>(triggers.count));
  for (const auto& [key, triggers] : triggers_) {
    const auto [stack, reason] = key;
    const StackId blamed = blamer.frame_to_blame(stack);
    const auto [entry, is_new] = by_function.try_emplace(
        {stacks_.function(blamed), reason}, TriggerRow{.stack = stack, .reason = reason, .blamed = blamed});
    TriggerRow& row = entry->second;
    if (std::pair(triggers.count, row.stack) > std::pair(triggers_.at({row.stack, reason}).count, stack)) {
      row.stack = stack;
      row.blamed = blamed;
    }
    row.count += triggers.count;
    row.full_count += triggers.full_count;
    row.pause += triggers.pause;
    row.heap_rise += triggers.heap_rise;
    total += triggers.count;
  }
  std::vector<TriggerRow> rows;
  for (auto& [key, row] : by_function) {
    if (row.count == 0) continue;
    row.share = static_cast<double>(row.count) / static_cast<double>(total);
    rows.push_back(row);
  }
  std::ranges::stable_sort(rows, std::greater{}, &TriggerRow::count);
  return rows;
}

// A large heap can go minutes between the collections that promote objects. So young survivors count too,
// weighted by the share of their function's earlier young survivors that grew old.
std::vector<RetainedRow> MemoryRanking::rank_retained() const {
  SampleTally held = retained_;
  for (Sample sample : young_) {
    const Fates& fates = fates_.at(call_site_of(sample.stack, stacks_));
    const auto lived_on = static_cast<double>(fates.grew_old_bytes);
    const double examined = lived_on + static_cast<double>(fates.freed_young_bytes);
    if (examined > 0)
      sample.bytes = static_cast<std::uint64_t>(static_cast<double>(sample.bytes) * (lived_on / examined));
    if (sample.bytes > 0) held.add(sample);
  }
  std::vector<RetainedRow> rows;
  for (BytesRow& row : held.rows(*totals_.runtime)) rows.push_back({std::move(row)});
  // A row has the call sites whose stacks pass through its function, and through no nearer row's.
  for (const BytesRow& site : held.rows_by_call_site()) {
    auto row = rows.end();
    for (StackId frame = site.stack; frame != StackId::none && row == rows.end();
         frame = stacks_.caller(frame))
      row = std::ranges::find(rows, stacks_.function(frame),
                              [&](const RetainedRow& each) { return stacks_.function(each.blamed); });
    if (row == rows.end()) continue;
    const Fates& fates = fates_.at(call_site_of(site.stack, stacks_));
    row->confirmed_bytes = std::min(row->confirmed_bytes + fates.confirmed_bytes, row->bytes);
    row->freed_bytes += fates.freed_bytes;
  }
  return rows;
}

// Both the collector and the samples measure the total bytes allocated. The collector is more precise, but it
// undercounts if there are few collections, or many background ones.
void MemoryRanking::rank_allocations(MemoryReport& report, Warnings& warnings) const {
  report.allocations = allocations_.rows(*report.runtime);
  report.allocation_samples = allocations_.samples();
  const std::uint64_t sampled = allocations_.bytes();
  const bool is_measured = measured_collections_ >= kFewestCollectionsToMeasure &&
                           10 * measured_collections_ >= 9 * report.collections &&
                           sampled / 2 <= report.allocated_bytes;
  if (!is_measured) report.allocated_bytes = std::max(report.allocated_bytes, sampled);
  report.allocated_is_lower_bound = !is_measured && sampled == 0;
  if (sampled == 0) return;

  const double scale = static_cast<double>(report.allocated_bytes) / static_cast<double>(sampled);
  if (scale > kMostSampleScale) {
    // Scaling the samples up to cover bytes that they never saw would blame the wrong code for a spike.
    warnings.add(Warning::sampling_missed, fmt::format("they account for {:.0f}%", 100 / scale));
    return;
  }
  const auto stretch = [scale](std::uint64_t& bytes) {
    bytes = static_cast<std::uint64_t>(std::min(static_cast<double>(bytes) * scale, 0x1p63));
  };
  for (BytesRow& row : report.allocations) {
    stretch(row.bytes);
    for (BytesRow::Type& type : row.types) stretch(type.bytes);
  }
  for (BytesRow::Type& type : report.detail.allocated_types) stretch(type.bytes);
  for (Profile::Row& row : report.detail.allocation_stacks)
    row.value = static_cast<std::int64_t>(std::min(static_cast<double>(row.value) * scale, 0x1p62));
}

double MemoryRanking::resolved_frames() const {
  FrameCount frames;
  for (const auto& [key, triggers] : triggers_) frames.add(stacks_, key.first, triggers.count);
  allocations_.count_frames(frames);
  return frames.all == 0 ? 1 : 1 - frames.unnamed / frames.all;
}

}  // namespace longpole
