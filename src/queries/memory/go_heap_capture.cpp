#include "queries/memory/go_heap_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>
#include <vector>

#include "analysis/memory/heap_history.h"
#include "analysis/memory/heap_profile_ranking.h"
#include "io/compression.h"
#include "queries/memory/heap_baseline.h"
#include "queries/sources/pprof_capture.h"
#include "runtimes/go/live/heap_profile_window.h"
#include "runtimes/go/live/page.h"
#include "runtimes/go/memory/heap_profiles.h"

namespace longpole {
namespace {

// A forced collection of a huge heap is slow.
constexpr Nanos kFetchTimeout = 60 * kSecond;
constexpr Nanos kBriefFetchTimeout = 3 * kSecond;
constexpr Nanos kTotalsTimeout = 5 * kSecond;
constexpr std::size_t kTotalsTail = std::size_t{32} * 1024;
constexpr Nanos kLongestPoll = 2 * kSecond;
// Between two polls, we wait at least this many times as long as one takes.
constexpr Nanos kPollsToRests = 20;
constexpr const char* kWhyUnnamed = "the profile was saved without its symbols";

HeapProfile as_heap_profile(const pprof::Profile& profile, const std::string& name, StackTable& stacks) {
  if (std::optional<HeapProfile> heap = go::heap_profile_from(profile, stacks)) return std::move(*heap);
  throw Error(
      fmt::format("{} is a pprof profile of {}, not a usable one of the heap", name,
                  profile.label_of(profile.sample_types[profile.default_sample_type])),
      "Give the service's address, or save its heap: curl -o heap.pprof http://HOST:6060/debug/pprof/heap");
}

class LiveHeap {
 public:
  LiveHeap(const GoEndpoint& endpoint, MemoryQuery query, StackTable& stacks, const CaptureContext& context)
      : endpoint_(endpoint),
        query_(query),
        duration_(endpoint.duration.value_or(kDefaultDuration)),
        stacks_(stacks),
        context_(context) {}

  HeapProfileWindow watch() {
    HeapProfileWindow window = begin(kFetchTimeout);
    poll_until(window, [&] { return is_done(window); });
    return window;
  }

  // A busy service catches up in a moment. A trace must not wait longer for a quiet one, or for one that is
  // stuck.
  HeapProfileWindow watch_before_trace() {
    HeapProfileWindow window = begin(query_.force_gc ? kFetchTimeout : kBriefFetchTimeout);
    duration_ = std::min(duration_ / 4, kSecond);
    poll_until(window, [&] { return window.has_caught_up() || polled_at_ >= duration_; });
    return window;
  }

  // It waits for more collections only if some are coming.
  void watch_after_trace(HeapProfileWindow& window) {
    duration_ = elapsed();
    try {
      // A Ctrl+C that ended the trace still wants the heap as it is now.
      const StopFlag never;
      if (context_.stop.raised() && window.add(fetch(kBriefFetchTimeout, never))) note_size(window.end());
    } catch (const Error& error) {
      context_.warnings.add(Warning::target_gone, error.what());
    }
    poll_until(window,
               [&] { return is_done(window) || (polled_at_ >= duration_ && !window.has_advanced()); });
  }

  // Adds what the profiles alone do not tell.
  void complete(MemoryReport& report) const {
    report.start = start_;
    report.until = report.recorded = elapsed();
    report.heap = history_.steps();
    const StopFlag never;
    const auto last = context_.warnings.has(Warning::target_gone) ? std::nullopt : fetch_totals(never);
    if (!first_totals_ || !last || last->collections < first_totals_->collections) return;
    report.full_collections = report.collections =
        last->collections - first_totals_->collections + (query_.force_gc ? 1 : 0);
    report.profile.value().heap_bytes = last->heap_bytes;
  }

 private:
  [[nodiscard]] Nanos elapsed() const { return monotonic_now() - began_; }

  HeapProfileWindow begin(Nanos timeout) {
    try {
      HeapProfileWindow window(fetch(timeout, context_.stop), query_.force_gc);
      note_size(window.end());
      first_totals_ = fetch_totals(context_.stop);
      return window;
    } catch (const HttpCancelled&) {
      throw Error(fmt::format("stopped before {} sent anything", endpoint_.base.authority()),
                  "Let it run for a few seconds.");
    }
  }

  void poll_until(HeapProfileWindow& window, const std::function<bool()>& is_enough) {
    try {
      while (!is_enough() && rest_until(next_poll(window))) {
        if (window.add(fetch(kFetchTimeout, context_.stop))) note_size(window.end());
      }
    } catch (const HttpCancelled&) {
      // The flag says so, below.
    } catch (const Error& error) {
      context_.warnings.add(Warning::target_gone, error.what());
    }
    if (context_.stop.raised()) context_.warnings.add(Warning::interrupted);
  }

  HeapProfileWindow::Reading fetch(Nanos timeout, const StopFlag& stop) {
    const Nanos asked = elapsed();
    const pprof::Profile profile =
        fetch_pprof(endpoint_, "heap", query_.force_gc ? "gc=1" : "", timeout, stop).profile;
    fetch_time_ = elapsed() - asked;
    polled_at_ = asked;
    return {as_heap_profile(profile, "the answer from " + endpoint_.base.authority(), stacks_), asked};
  }

  // They are a nicety, which a proxy or another profiler may not serve.
  [[nodiscard]] std::optional<CollectorTotals> fetch_totals(const StopFlag& stop) const {
    try {
      const auto page = open_go_page(endpoint_, "heap", "debug=1", kTotalsTimeout, stop);
      std::string tail;
      for (Bytes chunk = page->next(); !chunk.empty(); chunk = page->next()) {
        tail.erase(0, tail.size() - std::min(tail.size(), kTotalsTail)).append(as_text(chunk));
      }
      return go::parse_collector_totals(tail);
    } catch (const Error&) {
      return std::nullopt;
    } catch (const HttpCancelled&) {
      return std::nullopt;
    }
  }

  void note_size(const HeapProfileWindow::Reading& reading) {
    history_.add(reading.time,
                 std::max<std::int64_t>(0, reading.profile.total(&HeapProfile::Use::in_use_bytes)));
  }

  [[nodiscard]] bool is_done(const HeapProfileWindow& window) const {
    return polled_at_ >= duration_ &&
           (window.is_fresh() || query_.force_gc || polled_at_ >= duration_ + query_.max_wait);
  }

  // Often at first, to see the first collections soon.
  [[nodiscard]] Nanos next_poll(const HeapProfileWindow& window) const {
    if (query_.force_gc) return duration_;
    const Nanos now = elapsed();
    const Nanos usual =
        window.is_fresh() ? duration_ / 8 : std::clamp(now / 3, 50 * kMillisecond, kLongestPoll);
    return std::min(now + std::max(usual, kPollsToRests * fetch_time_),
                    polled_at_ < duration_ ? duration_ : duration_ + query_.max_wait);
  }

  // False if stopped.
  [[nodiscard]] bool rest_until(Nanos time) const {
    constexpr Nanos kNap = 20 * kMillisecond;
    while (!context_.stop.raised() && elapsed() < time) {
      std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(kNap, time - elapsed())));
    }
    return !context_.stop.raised();
  }

  const GoEndpoint& endpoint_;
  MemoryQuery query_;
  Nanos duration_;
  StackTable& stacks_;
  const CaptureContext& context_;
  Nanos began_ = monotonic_now();
  WallTime start_ = wall_now();
  Nanos polled_at_ = 0;
  Nanos fetch_time_ = 0;
  std::optional<CollectorTotals> first_totals_;
  HeapHistory history_;
};

HeapProfile difference_of(const HeapProfile& earlier, const HeapProfile& later, Nanos window,
                          const std::string& name) {
  if (std::optional<HeapProfile> difference = heap_difference(earlier, later, window))
    return std::move(*difference);
  throw Error(fmt::format("the heap profiles of {} are not all from one run of one process", name),
              "It restarted, or the address leads to several. Name one instance, and try again.");
}

}  // namespace

MemoryAnswer profile_go_heap(const GoEndpoint& endpoint, const std::string& save, MemoryQuery query,
                             StackTable& stacks, const CaptureContext& context) {
  SavedCopy copy(context.warnings);
  if (!save.empty()) copy.save_as(save);
  const std::string name = endpoint.base.authority();

  query.force_gc = query.force_gc || endpoint.forces_gc;
  LiveHeap heap(endpoint, query, stacks, context);
  const HeapProfileWindow window = heap.watch();
  const auto& [start, end] = std::tie(window.start(), window.end());
  HeapProfile profile = difference_of(start.profile, end.profile, end.time - start.time, name);
  go::drop_profiler_sites(profile, stacks);
  if (!window.is_fresh())
    context.warnings.add(window.has_advanced() ? Warning::profile_lags : Warning::no_collection);
  copy.write(gzipped(as_bytes(go::heap_profile_to_pprof(profile, stacks))));

  MemoryAnswer answer{
      rank_heap_profile(profile, query.leaks, stacks, context.warnings),
      {.name = name, .file = copy.commit(), .why_unnamed = kWhyUnnamed, .followed_objects = true}};
  heap.complete(answer.report);
  return answer;
}

std::optional<MemoryFindings> profile_go_heap_around(const std::function<void()>& trace,
                                                     const GoEndpoint& endpoint,
                                                     const std::vector<std::string>& app_prefixes,
                                                     const CaptureContext& context) {
  const auto stacks = std::make_shared<StackTable>(app_prefixes);
  Warnings warnings;
  const CaptureContext own{context.stop, warnings};
  const Nanos max_wait = std::min(endpoint.duration.value_or(kDefaultDuration), kDefaultDuration);
  LiveHeap heap(endpoint, {.max_wait = max_wait, .force_gc = endpoint.forces_gc}, *stacks, own);
  std::optional<HeapProfileWindow> window;
  try {
    window = heap.watch_before_trace();
  } catch (const Error& error) {
    trace();
    context.warnings.add(Warning::heap_profile_unavailable, error.what());
    return std::nullopt;
  }
  trace();
  heap.watch_after_trace(*window);

  // `memory` can wait minutes for the profile to catch up. A page leaves out growth that may be older
  // instead.
  const bool is_fresh = window->is_fresh();
  const auto& [start, end] = std::tie(is_fresh ? window->start() : window->end(), window->end());
  std::optional<HeapProfile> profile = heap_difference(start.profile, end.profile, end.time - start.time);
  if (!profile) {
    context.warnings.add(Warning::heap_profile_unavailable,
                         "its profiles are not all from one run of one process");
    return std::nullopt;
  }
  go::drop_profiler_sites(*profile, *stacks);
  if (!is_fresh) warnings.add(Warning::growth_unknown);
  MemoryReport report = rank_heap_profile(*profile, is_fresh, *stacks, warnings);
  heap.complete(report);
  return MemoryFindings{stacks, std::move(report), {endpoint.base.authority()}, warnings};
}

std::function<HeapProfile(StackTable&)> follow_heap_growth(const GoEndpoint& endpoint, const StopFlag& stop) {
  return [endpoint, baseline = std::make_shared<HeapBaseline>(endpoint, stop)](StackTable& stacks) {
    constexpr Nanos kTimeout = 2 * kSecond;
    const std::string name = endpoint.base.authority();
    const auto first = baseline->reading();
    if (!first) throw Error("the heap profile of " + name + " has not caught up", "Use longpole memory.");
    const StopFlag never;
    HeapProfile growth = difference_of(
        as_heap_profile(first->profile, name, stacks),
        as_heap_profile(fetch_pprof(endpoint, "heap", "", kTimeout, never).profile, name, stacks),
        monotonic_now() - first->time, name);
    go::drop_profiler_sites(growth, stacks);
    return growth;
  };
}

MemoryAnswer read_heap_profiles(Input& first, std::span<const SourceOptions> others, MemoryQuery query,
                                StackTable& stacks, const CaptureContext& context) {
  HeapProfile earliest = as_heap_profile(read_pprof(first), first.name(), stacks);
  HeapProfile latest = earliest;
  for (const SourceOptions& source : others) {
    Input input(source, context);
    if (input.format() != Format::pprof) input.refuse("Give heap profiles apart from other recordings.");
    HeapProfile profile = as_heap_profile(read_pprof(input), input.name(), stacks);
    if (profile.window > 0 || earliest.window > 0 || !profile.time || !earliest.time) {
      throw Error("only plain heap profiles that carry their time can be compared",
                  "Give these one at a time.");
    }
    if (profile.time < earliest.time) earliest = profile;
    if (profile.time >= latest.time) latest = std::move(profile);
  }
  const std::string name = others.empty() ? first.name() : fmt::format("{} files", others.size() + 1);
  if (!others.empty()) {
    const Nanos window = static_cast<Nanos>(latest.time.value()) - static_cast<Nanos>(earliest.time.value());
    latest = difference_of(earliest, latest, window, name);
  }
  return {rank_heap_profile(latest, query.leaks, stacks, context.warnings),
          {.name = name,
           .file = first.file(),
           .why_unnamed = kWhyUnnamed,
           .followed_objects = latest.window > 0}};
}

}  // namespace longpole
