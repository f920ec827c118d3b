#include "runtimes/go/live/heap_profiler.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>
#include <vector>

#include "io/compression.h"
#include "recording/profiles/heap_profiles.h"
#include "runtimes/go/go_runtime.h"
#include "runtimes/go/live/answers.h"
#include "runtimes/go/live/heap_baseline.h"
#include "runtimes/go/live/heap_profile_window.h"
#include "runtimes/go/live/page.h"
#include "runtimes/go/memory/heap_profiles.h"

namespace longpole::go {
namespace {

// A forced collection of a huge heap is slow.
constexpr Nanos kFetchTimeout = 60 * kSecond;
constexpr Nanos kBriefFetchTimeout = 3 * kSecond;
constexpr Nanos kTotalsTimeout = 5 * kSecond;
constexpr std::size_t kTotalsTail = std::size_t{32} * 1024;
constexpr Nanos kLongestPoll = 2 * kSecond;
// Between two polls, we wait at least this many times as long as one takes.
constexpr Nanos kPollsToRests = 20;

HeapProfile as_heap_profile(const pprof::Profile& profile, const std::string& name, StackTable& stacks) {
  return heap_profile_from(name, profile, runtime().describe_profile(profile), stacks);
}

class LiveHeap {
 public:
  LiveHeap(const PprofEndpoint& endpoint, MemoryQuery query, StackTable& stacks,
           const CaptureContext& context)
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

  // A busy service's profile catches up in a moment. The trace must not wait longer than that for a
  // quiet or stuck service.
  HeapProfileWindow watch_before_trace() {
    HeapProfileWindow window = begin(query_.force_gc ? kFetchTimeout : kBriefFetchTimeout);
    duration_ = std::min(duration_ / 4, kSecond);
    poll_until(window, [&] { return window.has_caught_up() || polled_at_ >= duration_; });
    return window;
  }

  // Waits for more collections only if the profile has advanced at least once.
  void watch_after_trace(HeapProfileWindow& window) {
    duration_ = elapsed();
    try {
      // A user who ended the trace with Ctrl+C still wants the heap as it is now.
      if (context_.stop.raised() && window.add(fetch(kBriefFetchTimeout, kNeverStop)))
        note_size(window.end());
    } catch (const Error& error) {
      note_gone(error);
    }
    poll_until(window,
               [&] { return is_done(window) || (polled_at_ >= duration_ && !window.has_advanced()); });
  }

  // Adds what the profiles alone do not tell.
  [[nodiscard]] HeapObservation complete(HeapProfile profile, const HeapProfileWindow& window) const {
    drop_profiler_sites(profile, stacks_);
    HeapObservation observed{.profile = std::move(profile),
                             .is_fresh = window.is_fresh(),
                             .start = start_,
                             .duration = elapsed(),
                             .sizes = sizes_,
                             .origin = {.name = endpoint_.base.authority()}};
    const auto last = is_target_gone_ ? std::nullopt : fetch_totals(kNeverStop);
    if (first_totals_ && last && last->collections >= first_totals_->collections)
      observed.totals = {last->collections - first_totals_->collections + (query_.force_gc ? 1 : 0),
                         last->heap_bytes};
    return observed;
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
      // The stop flag is raised, which is reported below.
    } catch (const Error& error) {
      note_gone(error);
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

  // The totals are optional, since a proxy or another profiler may not serve them.
  [[nodiscard]] std::optional<CollectorTotals> fetch_totals(const StopFlag& stop) const {
    try {
      const auto page = open_page(endpoint_, "heap", "debug=1", kTotalsTimeout, stop);
      std::string tail;
      for (Bytes chunk = page->next(); !chunk.empty(); chunk = page->next()) {
        tail.erase(0, tail.size() - std::min(tail.size(), kTotalsTail)).append(as_text(chunk));
      }
      return parse_collector_totals(tail);
    } catch (const Error&) {
      return std::nullopt;
    } catch (const HttpCancelled&) {
      return std::nullopt;
    }
  }

  void note_gone(const Error& error) {
    is_target_gone_ = true;
    context_.warnings.add(Warning::target_gone, error.what());
  }

  void note_size(const HeapProfileWindow::Reading& reading) {
    sizes_.emplace_back(reading.time,
                        std::max<std::int64_t>(0, reading.profile.total(&HeapProfile::Use::in_use_bytes)));
  }

  [[nodiscard]] bool is_done(const HeapProfileWindow& window) const {
    return polled_at_ >= duration_ &&
           (window.is_fresh() || query_.force_gc || polled_at_ >= duration_ + query_.max_wait);
  }

  // Polls often at first, to see the first collections soon.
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

  const PprofEndpoint& endpoint_;
  MemoryQuery query_;
  Nanos duration_;
  StackTable& stacks_;
  const CaptureContext& context_;
  Nanos began_ = monotonic_now();
  WallTime start_ = wall_now();
  Nanos polled_at_ = 0;
  Nanos fetch_time_ = 0;
  std::optional<CollectorTotals> first_totals_;
  std::vector<std::pair<Nanos, std::uint64_t>> sizes_;
  bool is_target_gone_ = false;
};

class GoHeapProfiler final : public HeapProfiler {
 public:
  GoHeapProfiler(PprofEndpoint endpoint, std::string save)
      : endpoint_(std::move(endpoint)), save_(std::move(save)) {}

  HeapObservation observe(MemoryQuery query, StackTable& stacks, const CaptureContext& context) override {
    SavedCopy copy({save_}, context.warnings);
    query.force_gc = query.force_gc || endpoint_.forces_gc;
    LiveHeap heap(endpoint_, query, stacks, context);
    const HeapProfileWindow window = heap.watch();
    const auto& [start, end] = std::tie(window.start(), window.end());
    HeapObservation observed = heap.complete(
        heap_difference_in(endpoint_.base.authority(), start.profile, end.profile, end.time - start.time),
        window);
    if (!window.is_fresh())
      context.warnings.add(window.has_advanced() ? Warning::profile_lags : Warning::no_collection);
    copy.write(gzipped(as_bytes(heap_profile_to_pprof(observed.profile, stacks))));
    observed.origin.file = copy.commit();
    observed.origin.why_unnamed = kWhyProfileIsUnnamed;
    observed.origin.followed_objects = true;
    return observed;
  }

  // Asking for a profile makes the service allocate, so none is asked for during the trace.
  AnswerOr<HeapObservation> observe_around(const std::function<void()>& trace, StackTable& stacks,
                                           const CaptureContext& context) override {
    const Nanos max_wait = std::min(endpoint_.duration.value_or(kDefaultDuration), kDefaultDuration);
    LiveHeap heap(endpoint_, {.max_wait = max_wait, .force_gc = endpoint_.forces_gc}, stacks, context);
    std::optional<HeapProfileWindow> window;
    try {
      window = heap.watch_before_trace();
    } catch (const Error& error) {
      trace();
      return NoAnswer{error.what(), error.next_step()};
    }
    trace();
    heap.watch_after_trace(*window);

    // `memory` can wait minutes for the profile to catch up. Here, growth that may be older is left out
    // instead.
    const auto& [start, end] = std::tie(window->is_fresh() ? window->start() : window->end(), window->end());
    std::optional<HeapProfile> profile = heap_difference(start.profile, end.profile, end.time - start.time);
    if (!profile) return NoAnswer{"its profiles are not all from one run of one process"};
    if (!window->is_fresh()) context.warnings.add(Warning::growth_unknown);
    return heap.complete(std::move(*profile), *window);
  }

 private:
  PprofEndpoint endpoint_;
  std::string save_;
};

}  // namespace

std::unique_ptr<HeapProfiler> make_heap_profiler(PprofEndpoint endpoint, std::string save) {
  return std::make_unique<GoHeapProfiler>(std::move(endpoint), std::move(save));
}

std::function<HeapProfile(StackTable&)> follow_heap_growth(const PprofEndpoint& endpoint,
                                                           const StopFlag& stop) {
  return [endpoint, baseline = std::make_shared<HeapBaseline>(endpoint, stop)](StackTable& stacks) {
    constexpr Nanos kTimeout = 2 * kSecond;
    const std::string name = endpoint.base.authority();
    const auto first = baseline->reading();
    if (!first) throw Error("the heap profile of " + name + " has not caught up", "Use longpole memory.");
    HeapProfile growth = heap_difference_in(
        name, as_heap_profile(first->profile, name, stacks),
        as_heap_profile(fetch_pprof(endpoint, "heap", "", kTimeout, kNeverStop).profile, name, stacks),
        monotonic_now() - first->time);
    drop_profiler_sites(growth, stacks);
    return growth;
  };
}

}  // namespace longpole::go
