#include "analysis/footprint/memory_finding.h"

#include <algorithm>
#include <optional>

#include "analysis/blame/blame.h"
#include "analysis/blame/byte_blamer.h"
#include "analysis/footprint/process_account.h"

namespace longpole {
namespace {

using Basis = MemoryFinding::Basis;
using Gap = MemoryFinding::Gap;

constexpr std::uint64_t kFewestForEvidence = 3;
constexpr double kChurnShare = 0.05;
constexpr double kChurnFullPerSecond = 0.2;
// A shorter time shows neither growth nor its absence.
constexpr Nanos kShortestTrend = 2500 * kMillisecond;
// A history this long has had its full collections, even if the recording at its end has none.
constexpr Nanos kLongHistory = 120 * kSecond;
constexpr Nanos kStuckFinalizerTime = kSecond;
constexpr std::uint64_t kSmallestSpike = 32'000'000;
constexpr std::uint64_t kSmallestHolder = 10'000'000;
// One dump shows no growth, but this many goroutines in one place, or these few proved leaked, are worth a
// look.
constexpr std::uint64_t kCrowdOfGoroutines = 200;
constexpr std::uint64_t kFewestLeaked = 10;
constexpr std::uint64_t kFewestThreadsGained = 20;
constexpr std::uint64_t kFewestAssembliesLoaded = 30;
// What a goroutine can be assumed to keep on the heap, without evidence that it does.
constexpr double kBytesPerGoroutine = 64e3;
// A heap that is paced by growth usually doubles between collections.
constexpr double kCrampedGrowth = 0.35;
// With so little room, a collector is fighting its limit however cheap each collection is.
constexpr double kStifledGrowth = 0.1;
constexpr double kNearLimit = 0.8;

bool is_churning(const MemoryReport& report) {
  if (report.collections < kFewestForEvidence || report.recorded <= 0) return false;
  const bool has_frequent_full =
      !report.runtime->paces_by_growth && report.full_collections >= kFewestForEvidence &&
      static_cast<double>(report.full_collections) / in_seconds(report.recorded) >= kChurnFullPerSecond;
  return report.collector_share > kChurnShare || has_frequent_full;
}

template <class Row>
MemoryFinding blaming(Basis basis, const Row& row) {
  return {.basis = basis, .stack = row.stack, .blamed = row.blamed, .share = row.share};
}

class FindingChooser {
 public:
  FindingChooser(const MemoryReport& report, const StackTable& stacks)
      : report_(report), stacks_(stacks), process_(report.process.value_or(ProcessMemory{})) {}

  [[nodiscard]] MemoryFinding choose() const {
    const std::optional<MemoryFinding> growth = largest_growth();
    const bool grows_elsewhere = growth && growth->basis != Basis::heap_growth;
    if (report_.counts.finalizers_stuck_for >= kStuckFinalizerTime) return finalizers();
    if (const auto held = holder(growth); held && !grows_elsewhere) return *held;
    if (growth) return *growth;
    if (is_fighting_limit(report_)) return limit();
    if (const auto jumped = spike()) return *jumped;
    if (is_churning(report_)) {
      MemoryFinding busy = by_collections();
      busy.gap = gap_in_evidence();
      return busy;
    }
    if (const auto crowd = crowd_of_goroutines()) return *crowd;
    if (const Gap gap = gap_in_evidence(); gap != Gap::none) return {.gap = gap};
    return by_allocator(Basis::steady);
  }

 private:
  [[nodiscard]] MemoryFinding at(Basis basis, StackId stack) const {
    const StackId blamed =
        stacks_.best_owner(stack) >= Owner::dependency ? frame_to_blame(stack, stacks_) : StackId::none;
    return {.basis = basis, .stack = stack, .blamed = blamed};
  }

  [[nodiscard]] MemoryFinding finalizers() const {
    MemoryFinding finding = at(Basis::finalizers, report_.counts.finalizer);
    // The finalizer itself should not wait, wherever under it the wait is.
    if (const UserCalls calls = user_calls_in(finding.stack, stacks_, *report_.runtime);
        !calls.frames.empty())
      finding.blamed = calls.frames.front();
    if (const auto growth = heap_growth()) finding.rise = growth->rise;
    return finding;
  }

  [[nodiscard]] std::optional<MemoryFinding> holder(const std::optional<MemoryFinding>& growth) const {
    if (!report_.holders) return std::nullopt;
    if (!report_.holders->why_partial.empty() || report_.holders->rows.empty())
      return MemoryFinding{.gap = Gap::partial_graph};
    const HeapHolders& holders = *report_.holders;
    const HolderRow& top = holders.rows.front();
    if (holders.earlier_bytes && static_cast<double>(top.grown_bytes) < least_growth_of(0) / 4)
      return MemoryFinding{.basis = Basis::steady};
    // In a running service, a holder of a trifle is not what the memory is spent on.
    if (report_.process && !growth && top.bytes < std::max(kSmallestHolder, process_.bytes / 10))
      return std::nullopt;
    return MemoryFinding{
        .basis = top.is_finalizer_queue && top.bytes >= kSmallestHolder ? Basis::finalizers : Basis::holder,
        .rise = growth ? growth->rise : std::nullopt};
  }

  [[nodiscard]] std::optional<MemoryFinding> largest_growth() const {
    const auto size_of = [](const std::optional<MemoryFinding>& finding) {
      return finding && finding->rise ? finding->rise->per_second() : 0;
    };
    std::optional<MemoryFinding> largest = heap_growth();
    if (const auto outside = native_growth(); size_of(outside) > size_of(largest)) largest = outside;
    const auto goroutines = goroutine_growth();
    if (!goroutines || !largest) return goroutines ? goroutines : largest;
    const double explained = size_of(goroutines) + kBytesPerGoroutine * report_.goroutines.front().per_s;
    return explained >= size_of(largest) || shares_code(largest->stack, report_.goroutines.front())
               ? goroutines
               : largest;
  }

  // Whether the goroutines themselves, or the function that starts them, allocate at this stack.
  [[nodiscard]] bool shares_code(StackId allocation, const GoroutineRow& row) const {
    return std::ranges::any_of(stacks_.outermost_first(allocation), [&](StackId frame) {
      return stacks_.function(frame) == stacks_.function(row.blamed) ||
             stacks_.function(frame) == function_to_blame(row.creator, stacks_);
    });
  }

  // A library's goroutines, such as those of a connection, are blamed on the user's code that led to them.
  [[nodiscard]] MemoryFinding goroutines_of(const GoroutineRow& row) const {
    const bool is_creators =
        stacks_.owner(row.blamed) != Owner::user && stacks_.best_owner(row.creator) == Owner::user;
    if (is_creators)
      return {.basis = Basis::goroutines,
              .stack = row.creator,
              .blamed = ByteBlamer(stacks_, *report_.runtime).frame_to_blame(row.creator)};
    return {.basis = Basis::goroutines, .stack = row.stack, .blamed = row.blamed};
  }

  [[nodiscard]] std::optional<MemoryFinding> goroutine_growth() const {
    if (report_.goroutines.empty()) return std::nullopt;
    const GoroutineRow* row = &report_.goroutines.front();
    if (!row->is_growing && !process_.stacks_rise) return std::nullopt;
    if (!row->is_growing) {
      row = &*std::ranges::max_element(report_.goroutines, {}, [&](const GoroutineRow& each) {
        return each.count * stacks_.outermost_first(each.stack).size();
      });
    }
    MemoryFinding finding = goroutines_of(*row);
    finding.rise = process_.stacks_rise;
    finding.gap = report_.counts.goroutine_dumps == 2 ? Gap::two_moments : Gap::none;
    return finding;
  }

  [[nodiscard]] std::optional<MemoryFinding> crowd_of_goroutines() const {
    if (report_.goroutines.empty()) return std::nullopt;
    const GoroutineRow& row = report_.goroutines.front();
    const bool is_lone_dump = report_.counts.goroutine_dumps == 1 && !report_.process;
    if (row.leaked < kFewestLeaked && (!is_lone_dump || row.count < kCrowdOfGoroutines)) return std::nullopt;
    MemoryFinding finding = goroutines_of(row);
    finding.gap = row.leaked > 0 ? Gap::none : Gap::one_moment;
    return finding;
  }

  [[nodiscard]] std::optional<MemoryFinding> native_growth() const {
    const RuntimeCounts& counts = report_.counts;
    const auto rate = [](const std::optional<Rise>& rise) { return rise ? rise->per_second() : 0; };
    const bool has_threads = counts.goroutines == 0 && counts.threads_gained >= kFewestThreadsGained;
    std::optional<Rise> rise =
        rate(process_.files_rise) > rate(process_.native_rise) ? process_.files_rise : process_.native_rise;
    StackId stack = is_loading_assemblies(counts) ? counts.assembly_loader : StackId::none;
    // Assemblies that keep coming explain a rise that would otherwise be too slight to name.
    if (!rise && is_loading_assemblies(counts)) rise = process_.whole_rise;
    if (has_threads && rate(process_.stacks_rise) > rate(rise) / 2) rise = process_.stacks_rise;
    if (has_threads && process_.stacks_rise) stack = counts.thread_starter;
    if (!rise) return std::nullopt;
    MemoryFinding finding = at(Basis::native, stack);
    finding.rise = rise;
    return finding;
  }

  [[nodiscard]] std::optional<Rise> rise_after(std::span<const HeapStep> steps) const {
    const Series sizes = series_of(steps);
    // Collections that bunch together show a spike. If they have stopped, so has the growth, or the RSS would
    // rise.
    if (sizes.empty() || sizes.back().time - sizes.front().time < report_.trend_span / 3) return std::nullopt;
    const bool have_stopped = report_.until - sizes.back().time > report_.trend_span / 3;
    const std::optional<Rise> rise = steady_rise(sizes, least_growth_of(sizes.front().size));
    return rise && have_stopped && process_.is_slower_of_late_than(rise->per_second()) ? std::nullopt : rise;
  }

  [[nodiscard]] std::optional<Rise> rise_of_survivors() const {
    const bool has_full = report_.full_heap.size() >= kFewestForEvidence;
    std::optional<Rise> rise = rise_after(report_.heap);
    // Old garbage piles up between full collections, so they have the last word.
    if (rise && has_full && slope_of(series_of(report_.full_heap)) < rise->per_second() / 4) rise.reset();
    return !rise && has_full ? rise_after(report_.full_heap) : rise;
  }

  // A bounded cache that replaces its entries makes the heap a sawtooth. A few teeth differ by chance, and
  // the more full collections there are, the smaller a rise they can show.
  [[nodiscard]] bool may_be_old_garbage(const Rise& rise) const {
    if (report_.jump || report_.full_collections == 0) return false;
    std::uint64_t highest = 0;
    std::uint64_t most_freed = 0;
    for (const HeapStep& step : report_.heap) {
      most_freed = std::max(most_freed, highest - std::min(highest, step.least_bytes));
      highest = std::max(highest, step.most_bytes);
    }
    const auto teeth = static_cast<double>(std::max<std::uint64_t>(report_.full_collections - 1, 1));
    return rise.size < 2 * static_cast<double>(most_freed) / teeth;
  }

  [[nodiscard]] std::optional<MemoryFinding> heap_growth() const {
    if (report_.has_many_heaps) return std::nullopt;
    if (report_.profile) return profiled_growth(*report_.profile);
    if (std::max(report_.trend_span, process_.span) < kShortestTrend) return std::nullopt;
    std::optional<Rise> rise = rise_of_survivors();
    if (rise && may_be_old_garbage(*rise)) rise.reset();
    const bool is_long = process_.span >= kLongHistory;
    if (!rise && process_.span > 2 * report_.trend_span) rise = process_.live_rise;
    if (!rise && is_long && report_.collections < kFewestForEvidence) rise = process_.heap_rise;
    const bool is_confirmed = report_.full_collections > 0 || is_long;
    if (!rise || (!is_confirmed && !process_.is_setting_records)) return std::nullopt;

    MemoryFinding finding = keeper_of(*rise);
    finding.rise = rise;
    finding.gap = is_confirmed ? Gap::none : Gap::no_full_collection;
    return finding;
  }

  // The top allocator is seldom the one whose objects stay, unless all the others allocate too little.
  [[nodiscard]] MemoryFinding keeper_of(const Rise& rise) const {
    if (!report_.retained.empty()) return blaming(Basis::heap_growth, report_.retained.front());
    if (report_.allocations.empty() || report_.allocation_samples < kFewestSamples ||
        stacks_.owner(report_.allocations.front().blamed) != Owner::user)
      return {Basis::heap_growth};
    const double others = static_cast<double>(
        report_.allocated_bytes - std::min(report_.allocated_bytes, report_.allocations.front().bytes));
    return others < rise.per_second() * in_seconds(report_.recorded) / 3
               ? blaming(Basis::heap_growth, report_.allocations.front())
               : MemoryFinding{Basis::heap_growth};
  }

  [[nodiscard]] std::optional<MemoryFinding> profiled_growth(const ProfiledHeap& profile) const {
    if (profile.grown.empty()) return std::nullopt;
    MemoryFinding finding = blaming(Basis::heap_growth, profile.grown.front());
    finding.rise = rise_after(report_.heap);
    if (finding.rise) return finding;
    const Rise net{report_.heap_growth_bytes_per_s * in_seconds(profile.window), profile.window};
    const bool has_shape = report_.heap.size() > kFewestForEvidence || report_.jump ||
                           process_.is_slower_of_late_than(net.per_second());
    if (has_shape || net.size < least_growth_of(static_cast<double>(profile.in_use_bytes) - net.size))
      return std::nullopt;
    finding.rise = net;
    finding.gap = Gap::two_moments;
    return finding;
  }

  [[nodiscard]] std::optional<MemoryFinding> spike() const {
    if (!report_.jump || report_.jump->bytes < kSmallestSpike) return std::nullopt;
    // A collector that is always busy makes the heap swing too. Only code that stands out makes that a spike.
    if (report_.jump_suspects.empty())
      return is_churning(report_) ? std::nullopt : std::optional(MemoryFinding{Basis::spike});
    return blaming(Basis::spike, report_.jump_suspects.front());
  }

  // The code to change is that whose objects fill the heap, and not that which allocates beside them.
  [[nodiscard]] MemoryFinding limit() const {
    if (report_.profile && !report_.profile->in_use.empty())
      return blaming(Basis::limit, report_.profile->in_use.front());
    return {Basis::limit};
  }

  [[nodiscard]] MemoryFinding by_allocator(Basis basis) const {
    if (!report_.allocations.empty()) return blaming(basis, report_.allocations.front());
    const bool has_fair_trigger = report_.runtime->triggers_sample_bytes && !report_.gc_triggers.empty();
    return has_fair_trigger || (basis != Basis::steady && !report_.gc_triggers.empty())
               ? blaming(basis, report_.gc_triggers.front())
               : MemoryFinding{basis};
  }

  // Full collections cost the most, and large objects or a call can cause them with few bytes.
  [[nodiscard]] MemoryFinding by_collections() const {
    const auto row = std::ranges::max_element(report_.gc_triggers, {}, &TriggerRow::full_count);
    const bool is_cause = row != report_.gc_triggers.end() && row->full_count >= kFewestForEvidence &&
                          (row->reason == GcReason::large_allocation || row->reason == GcReason::induced);
    if (is_cause) return blaming(Basis::churn, *row);
    return 2 * report_.forced_collections > report_.collections ? MemoryFinding{Basis::churn}
                                                                : by_allocator(Basis::churn);
  }

  // However few collections ran, a heap that a late one left nearly empty holds no leak that matters.
  [[nodiscard]] bool has_small_live_heap() const {
    if (!process_.is_rss) return false;
    const bool has_late_collection = !report_.profile && !report_.heap.empty() &&
                                     report_.heap.back().start > report_.until - report_.recorded / 2;
    return report_.holders || (has_late_collection && live_heap_of(report_) < kSmallestHolder);
  }

  // A leak can fill a young generation that is resident already, and then the RSS does not show it.
  [[nodiscard]] bool has_allocated_little(double least) const {
    const double garbage = process_.part(MemoryPart::garbage).bytes_per_s * in_seconds(process_.span);
    return !report_.allocated_is_lower_bound &&
           std::max(static_cast<double>(report_.allocated_bytes), garbage) < least;
  }

  [[nodiscard]] Gap gap_in_evidence() const {
    if (report_.has_many_heaps) return Gap::many_processes;
    if (report_.recorded == 0) return report_.counts.goroutine_dumps > 1 ? Gap::two_moments : Gap::one_moment;
    const bool has_collections = report_.collections >= kFewestForEvidence ||
                                 (report_.profile && report_.allocated_bytes > 0 && !report_.process);
    const double least = least_growth_of(static_cast<double>(process_.bytes));
    const bool is_flat =
        process_.is_rss && !process_.whole_rise &&
        std::min(process_.bytes_per_s, process_.late_bytes_per_s.value_or(process_.bytes_per_s)) *
                in_seconds(process_.span) <
            least;
    if (!has_collections && !has_small_live_heap() && !(is_flat && has_allocated_little(least)))
      return Gap::few_collections;
    if (std::max(report_.recorded, process_.span) < kShortestTrend) return Gap::too_short;
    if (!report_.profile && !report_.holders && report_.full_collections == 0 && rise_after(report_.heap))
      return Gap::no_full_collection;
    if (const auto rise = rise_of_survivors(); rise && !report_.profile && may_be_old_garbage(*rise))
      return Gap::old_garbage;
    // What has risen beside the heap is too little to tell from a runtime's warm-up, and too much to pass
    // over.
    const double outside = process_.bytes_per_s - process_.part(MemoryPart::garbage).bytes_per_s -
                           process_.part(MemoryPart::free_heap).bytes_per_s -
                           (process_.is_heap_split ? 0 : process_.part(MemoryPart::live_heap).bytes_per_s);
    return process_.whole_rise && outside * in_seconds(process_.span) >= 1.5 * least ? Gap::slight_growth
                                                                                     : Gap::none;
  }

  const MemoryReport& report_;
  const StackTable& stacks_;
  ProcessMemory process_;
};

}  // namespace

MemoryFinding choose_memory_finding(const MemoryReport& report, const StackTable& stacks) {
  return FindingChooser(report, stacks).choose();
}

bool is_loading_assemblies(const RuntimeCounts& counts) {
  return counts.assemblies_loaded >= kFewestAssembliesLoaded;
}

std::uint64_t live_heap_of(const MemoryReport& report) {
  return report.heap.empty() ? 0 : report.heap.back().last_bytes;
}

bool is_fighting_limit(const MemoryReport& report) {
  if (report.collections < kFewestForEvidence || report.has_many_heaps ||
      2 * report.forced_collections > report.collections)
    return false;
  const auto limit = static_cast<double>(report.counts.heap_limit);
  const auto live = static_cast<double>(live_heap_of(report));
  const double growth = static_cast<double>(report.allocated_per_collection) / std::max(live, 1.0);
  const bool is_stifled = report.runtime->paces_by_growth && limit > 0 && growth < kStifledGrowth;
  if (!is_churning(report) && !is_stifled) return false;
  if (!report.runtime->paces_by_growth)
    return (limit > 0 && live >= kNearLimit * limit) ||
           report.collections_short_of_memory >= std::max(kFewestForEvidence, report.full_collections / 2);

  if (growth == 0 || growth > kCrampedGrowth || live < static_cast<double>(kSmallestHolder)) return false;
  if (limit > 0) return !report.process || static_cast<double>(report.process->bytes) >= kNearLimit * limit;
  return report.counts.heap_percent == 0 ||
         static_cast<double>(report.counts.heap_percent) > 200 * kCrampedGrowth;
}

}  // namespace longpole
