#include "analysis/footprint/process_account.h"

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>
#include <vector>

namespace longpole {
namespace {

// A runtime that is still compiling its hot code takes a few megabytes outside its heap.
constexpr double kLeastNativeGrowth = 12e6;
constexpr double kShareForWarmUp = 0.1;

using PartSizes = std::array<std::uint64_t, kMemoryPartNames.size()>;

struct SplitReading {
  Nanos time = 0;
  PartSizes sizes{};

  [[nodiscard]] double of(std::initializer_list<MemoryPart> parts) const {
    double sum = 0;
    for (const MemoryPart part : parts) sum += static_cast<double>(sizes.at(index_of(part)));
    return sum;
  }
};

class ProcessAccount {
 public:
  ProcessAccount(MemoryReport& report, std::span<const ProcessReading> readings,
                 std::span<const HeapStep> committed)
      : report_(report), readings_(readings.begin(), readings.end()) {
    is_rss_ = std::ranges::any_of(readings_, [](const ProcessReading& each) { return each.rss() > 0; });
    if (!std::ranges::any_of(readings_, [](const ProcessReading& each) { return each.heap > 0; }))
      take_heap_from(committed);
  }

  void fill() {
    const Series whole =
        series([this](const ProcessReading& each) { return is_rss_ ? each.rss() : each.runtime_bytes(); });
    if (whole.empty()) return;
    ProcessMemory& process = report_.process.emplace();
    process.is_rss = is_rss_;
    process.bytes = static_cast<std::uint64_t>(whole.back().size);
    process.bytes_per_s = slope_of(whole);
    process.span = whole.back().time - whole.front().time;
    process.whole_rise = steady_rise(whole, least_growth_of(whole.front().size));
    const auto last_third =
        std::ranges::lower_bound(whole, whole.back().time - process.span / 3, {}, &SizeAt::time);
    if (whole.end() - last_third > 2) process.late_bytes_per_s = slope_of({last_third, whole.end()});
    note_levels(process);
    const ProcessMemory unsplit = process;
    split_into_parts(process);
    // The runtime's figures can be much older than the kernel's, and then they describe another time.
    const bool has_rise = process.heap_rise || process.live_rise || process.stacks_rise ||
                          process.files_rise || process.native_rise;
    if (!has_rise && std::max(process.bytes, unsplit.bytes) > 3 * std::min(process.bytes, unsplit.bytes) / 2)
      process = unsplit;
    note_spike(whole);
  }

 private:
  [[nodiscard]] Nanos time_of(const ProcessReading& reading) const {
    return static_cast<Nanos>(reading.time) - static_cast<Nanos>(report_.start.value_or(WallTime{}));
  }

  // Readings without the figure are left out.
  [[nodiscard]] Series series(const std::function<std::uint64_t(const ProcessReading&)>& figure) const {
    Series points;
    for (const ProcessReading& reading : readings_) {
      if (figure(reading) > 0) points.push_back({time_of(reading), static_cast<double>(figure(reading))});
    }
    return points;
  }

  void take_heap_from(std::span<const HeapStep> committed) {
    for (const HeapStep& step : committed) {
      const Nanos end = step.start + step.duration;
      if (!is_rss_)
        readings_.push_back({.time = WallTime{static_cast<Nanos>(report_.start.value_or(WallTime{})) + end}});
      const auto next = std::ranges::lower_bound(
          readings_, end, {}, [this](const ProcessReading& each) { return time_of(each); });
      if (next != readings_.end()) next->heap = step.last_bytes;
    }
  }

  void note_levels(ProcessMemory& process) {
    RuntimeCounts& counts = report_.counts;
    std::uint64_t highest_seen = 0;
    for (const ProcessReading& reading : readings_) {
      highest_seen = std::max(highest_seen, reading.rss());
      process.peak = std::max(process.peak, reading.peak_rss);
      if (!reading.growing_file.empty()) process.growing_file = reading.growing_file;
      if (reading.rss() > 0) process.limit = reading.limit;
      if (counts.heap_limit == 0) counts.heap_limit = reading.heap_limit;
      counts.heap_percent = std::max(counts.heap_percent, reading.heap_percent);
    }
    process.is_setting_records = !is_rss_ || process.peak <= highest_seen + highest_seen / 50;
    const Series threads = series(&ProcessReading::threads);
    if (threads.empty()) return;
    counts.threads = static_cast<std::uint64_t>(threads.back().size);
    counts.threads_gained =
        static_cast<std::uint64_t>(std::max(threads.back().size - threads.front().size, 0.0));
  }

  // The heap's live part then, and how long ago the collection was that found it.
  [[nodiscard]] std::pair<std::uint64_t, Nanos> live_at(const ProcessReading& reading) const {
    const std::vector<HeapStep>& heap = report_.heap;
    if (heap.empty()) return {reading.live, 0};
    const auto after = std::ranges::upper_bound(heap, time_of(reading), {}, &HeapStep::start);
    if (after != heap.begin()) return {after[-1].last_bytes, time_of(reading) - after[-1].start};
    return {reading.live > 0 ? reading.live : after->least_bytes, 0};
  }

  [[nodiscard]] SplitReading split(const ProcessReading& reading) const {
    using enum MemoryPart;
    auto [live, age] = live_at(reading);
    const std::uint64_t in_objects =
        std::min(reading.objects > 0 ? reading.objects : reading.heap, reading.heap);
    live = live == 0 ? in_objects : std::min(live, in_objects);
    std::uint64_t dead = in_objects - live;
    if (reading.objects == 0 && report_.recorded > 0) {
      const double allocated_since =
          static_cast<double>(report_.allocated_bytes) * in_seconds(age) / in_seconds(report_.recorded);
      dead = static_cast<std::uint64_t>(std::min(static_cast<double>(dead), allocated_since));
    }
    SplitReading parts{time_of(reading),
                       {live, dead, reading.heap - live - dead, reading.stacks, reading.overhead}};
    if (!is_rss_) return parts;

    // A runtime counts pages that nothing has touched yet, which are not resident. They are taken from the
    // parts that are likeliest to have them.
    std::uint64_t left = reading.anonymous;
    for (const MemoryPart part : {stacks, live_heap, garbage, runtime, free_heap}) {
      std::uint64_t& size = parts.sizes.at(index_of(part));
      size = std::min(size, left);
      left -= size;
    }
    parts.sizes.at(index_of(native)) = left;
    parts.sizes.at(index_of(files)) = reading.files;
    parts.sizes.at(index_of(report_.runtime->keeps_code_in_shared_memory ? runtime : files)) +=
        reading.shared;
    return parts;
  }

  void split_into_parts(ProcessMemory& process) const {
    using enum MemoryPart;
    std::vector<SplitReading> splits;
    for (const ProcessReading& reading : readings_) {
      if (reading.heap > 0 && (reading.rss() > 0) == is_rss_) splits.push_back(split(reading));
    }
    if (splits.empty()) return;
    const auto sum_of = [&](std::initializer_list<MemoryPart> parts) {
      Series sums;
      for (const SplitReading& each : splits) sums.push_back({each.time, each.of(parts)});
      return sums;
    };
    const auto warm_up = static_cast<std::size_t>(kShareForWarmUp * static_cast<double>(splits.size()));
    process.has_parts = true;
    process.is_heap_split = !report_.heap.empty() || !series(&ProcessReading::live).empty();
    process.bytes = 0;
    process.bytes_per_s = 0;
    for (std::size_t index = 0; index < process.parts.size(); ++index) {
      const Series sizes = sum_of({id_at<MemoryPart>(index)});
      const ProcessMemory::Part part = process.parts.at(index) = {
          splits.back().sizes.at(index), slope_of(std::span(sizes).subspan(warm_up))};
      process.bytes += part.bytes;
      process.bytes_per_s += part.bytes_per_s;
    }

    const auto rise_of = [](const Series& sizes, double least) {
      return sizes.empty() ? std::nullopt
                           : steady_rise(sizes, std::max(least, least_growth_of(sizes.front().size)));
    };
    process.heap_rise = rise_of(sum_of({live_heap, garbage, free_heap}), 0);
    process.live_rise = rise_of(series(&ProcessReading::live), 0);
    process.stacks_rise = rise_of(sum_of({stacks}), 0);
    process.files_rise = rise_of(sum_of({files}), kLeastNativeGrowth);
    process.native_rise =
        rise_of(is_rss_ ? sum_of({native, runtime}) : peak_beyond_runtime(), kLeastNativeGrowth);
  }

  // A remote runtime may say how high its RSS has been, which rises if something else takes memory.
  [[nodiscard]] Series peak_beyond_runtime() const {
    std::uint64_t most_held = 0;
    Series beyond;
    for (const ProcessReading& reading : readings_) {
      most_held = std::max(most_held, reading.runtime_bytes());
      if (reading.peak_rss > most_held)
        beyond.push_back({time_of(reading), static_cast<double>(reading.peak_rss - most_held)});
    }
    return beyond;
  }

  // A young generation that fills for the first time raises the RSS too, and the heap after collections not.
  void note_spike(const Series& whole) {
    std::optional<HeapJump> spike = find_spike(whole);
    if (!spike) return;
    const auto [lowest, highest] =
        report_.heap.empty()
            ? std::pair<std::uint64_t, std::uint64_t>()
            : std::pair(std::ranges::min(report_.heap, {}, &HeapStep::least_bytes).least_bytes,
                        std::ranges::max(report_.heap, {}, &HeapStep::most_bytes).most_bytes);
    const Series heap = series(&ProcessReading::heap);
    const double heap_gain =
        heap.empty() ? 0 : std::ranges::max(heap, {}, &SizeAt::size).size - heap.front().size;
    const bool is_only_garbage =
        !spike->fell_back && !report_.heap.empty() && report_.heap.back().start > spike->until &&
        highest - lowest < spike->bytes / 4 && heap_gain > static_cast<double>(spike->bytes) / 2;
    const std::optional<HeapJump>& own = report_.jump;
    if (is_only_garbage || (own && spike->bytes <= own->bytes / 2)) return;
    // Where collections saw the same jump about as sharply, their times are the exact ones.
    if (own && own->from < spike->until && spike->from < own->until &&
        own->until - own->from <= 2 * (spike->until - spike->from) + kSecond)
      std::tie(spike->from, spike->until) = std::pair(own->from, own->until);
    report_.jump = spike;
  }

  MemoryReport& report_;
  std::vector<ProcessReading> readings_;
  bool is_rss_ = false;
};

}  // namespace

void account_for_process(MemoryReport& report, std::span<const ProcessReading> readings,
                         std::span<const HeapStep> committed) {
  ProcessAccount(report, readings, committed).fill();
}

Series series_of(std::span<const HeapStep> steps) {
  Series series;
  for (const HeapStep& step : steps)
    series.push_back({step.start + step.duration / 2, static_cast<double>(step.least_bytes)});
  return series;
}

double least_growth_of(double bytes) {
  return std::clamp(bytes / 20, 4e6, 32e6);
}

}  // namespace longpole
