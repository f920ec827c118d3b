#include "runtimes/go/live/heap_profiler.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>
#include <vector>

#include "host/memory/rise_detector.h"
#include "io/compression.h"
#include "recording/host_file.h"
#include "recording/profiles/heap_profiles.h"
#include "runtimes/go/go_runtime.h"
#include "runtimes/go/live/answers.h"
#include "runtimes/go/live/heap_baseline.h"
#include "runtimes/go/live/heap_profile_window.h"
#include "runtimes/go/live/memory_gauge.h"
#include "runtimes/go/memory/heap_profiles.h"

namespace longpole::go {
namespace {

// A forced collection of a huge heap is slow.
constexpr Nanos kFetchTimeout = 60 * kSecond;
constexpr Nanos kBriefFetchTimeout = 3 * kSecond;
constexpr std::int64_t kLeastJump = 16'000'000;
constexpr Nanos kLongestPoll = 2 * kSecond;
// Between two polls, we wait at least this many times as long as one takes.
constexpr Nanos kPollsToRests = 20;
constexpr Nanos kGaugeReadings = 6;
constexpr Nanos kNoGaugeReadings = 86'400 * kSecond;

HeapProfile as_heap_profile(const pprof::Profile& profile, const std::string& name, StackTable& stacks) {
  return heap_profile_from(name, profile, runtime().describe_profile(profile), stacks);
}

class LiveHeap {
 public:
  LiveHeap(const PprofEndpoint& endpoint, const std::optional<Process>& process, MemoryQuery query,
           StackTable& stacks, const CaptureContext& context)
      : endpoint_(endpoint),
        process_(process),
        query_(query),
        duration_(endpoint.duration.value_or(kDefaultDuration)),
        stacks_(stacks),
        context_(context) {}

  HeapProfileWindow watch() {
    HeapProfileWindow window = begin(kFetchTimeout, duration_ / kGaugeReadings);
    poll_until(window, [&] { return is_done(window); });
    return window;
  }

  // A busy service's profile catches up in a moment. The trace must not wait longer than that for a
  // quiet or stuck service.
  HeapProfileWindow watch_before_trace() {
    HeapProfileWindow window = begin(query_.force_gc ? kFetchTimeout : kBriefFetchTimeout, kNoGaugeReadings);
    duration_ = std::min(duration_ / 4, kSecond);
    poll_until(window, [&] { return window.has_caught_up() || polled_at_ >= duration_; });
    return window;
  }

  // Waits for more collections only if the profile has advanced at least once.
  void watch_after_trace(HeapProfileWindow& window) {
    duration_ = elapsed();
    try {
      // A user who ended the trace with Ctrl+C still wants the heap as it is now.
      if (context_.stop.raised()) poll(window, kBriefFetchTimeout, kNeverStop);
    } catch (const Error& error) {
      note_gone(error);
    }
    poll_until(window,
               [&] { return is_done(window) || (polled_at_ >= duration_ && !window.has_advanced()); });
  }

  // Adds what the profiles alone do not tell.
  [[nodiscard]] HeapObservation complete(HeapProfile profile, const HeapProfileWindow& window) {
    add_jump(profile);
    drop_profiler_sites(profile, stacks_);
    monitor_->stop();
    if (!is_target_gone_) monitor_->read_gauge();
    ProcessEvidence process = monitor_->evidence();
    // The first forced collection came before the first reading, and counts too.
    const auto first = std::ranges::find_if(
        process.readings, [](const ProcessReading& each) { return each.forced_collections > 0; });
    if (query_.force_gc && first != process.readings.end()) {
      --first->collections;
      --first->forced_collections;
    }
    return {std::move(profile), window.is_fresh(), std::move(process), {.name = endpoint_.base.authority()}};
  }

 private:
  [[nodiscard]] Nanos elapsed() const { return monotonic_now() - began_; }

  HeapProfileWindow begin(Nanos timeout, Nanos gauge_rest) {
    try {
      HeapProfileWindow window(fetch(timeout, context_.stop, query_.force_gc), query_.force_gc);
      MemoryGauge gauge = memory_gauge_at(endpoint_, process_);
      gauge.shortest_rest = std::max(gauge_rest, kSecond / 2);
      gauge.longest_rest = std::max(gauge.longest_rest, gauge.shortest_rest);
      gauge.longest_level_rest = 0;
      monitor_ = std::make_unique<MemoryMonitor>(process_, std::move(gauge));
      note_size(window.end().profile);
      return window;
    } catch (const HttpCancelled&) {
      throw Error(fmt::format("stopped before {} sent anything", endpoint_.base.authority()),
                  "Let it run for a few seconds.");
    }
  }

  void poll_until(HeapProfileWindow& window, const std::function<bool()>& is_enough) {
    try {
      while (!is_enough() && rest_until(next_poll(window))) poll(window, kFetchTimeout, context_.stop);
    } catch (const HttpCancelled&) {
      // The stop flag is raised, which is reported below.
    } catch (const Error& error) {
      note_gone(error);
    }
    if (context_.stop.raised()) context_.warnings.add(Warning::interrupted);
  }

  // Between two forced collections, a poll only shows the shape of the heap.
  void poll(HeapProfileWindow& window, Nanos timeout, const StopFlag& stop) {
    const bool is_forced = query_.force_gc && (elapsed() >= duration_ || context_.stop.raised());
    HeapProfileWindow::Reading reading = fetch(timeout, stop, is_forced);
    note_size(reading.profile);
    if (is_forced || !query_.force_gc) window.add(std::move(reading));
  }

  HeapProfileWindow::Reading fetch(Nanos timeout, const StopFlag& stop, bool is_forced) {
    const Nanos asked = elapsed();
    const pprof::Profile profile =
        fetch_pprof(endpoint_, "heap", is_forced ? "gc=1" : "", timeout, stop).profile;
    fetched_at_ = elapsed();
    fetch_time_ = fetched_at_ - asked;
    polled_at_ = query_.force_gc && !is_forced ? std::min(asked, duration_ - 1) : asked;
    return {as_heap_profile(profile, "the answer from " + endpoint_.base.authority(), stacks_), asked};
  }

  void note_gone(const Error& error) {
    is_target_gone_ = true;
    context_.warnings.add(Warning::target_gone, error.what());
  }

  static std::int64_t in_use(const HeapProfile& profile) {
    return profile.total(&HeapProfile::Use::in_use_bytes);
  }

  void note_size(const HeapProfile& profile) {
    if (!lowest_ || in_use(profile) < in_use(*lowest_)) lowest_ = profile;
    if (in_use(profile) > in_use(highest_)) highest_ = profile;
    monitor_->note_live_heap(static_cast<std::uint64_t>(std::max<std::int64_t>(in_use(profile), 0)));
    monitor_->read_now();
  }

  void add_jump(HeapProfile& profile) const {
    if (!lowest_ || in_use(highest_) - in_use(*lowest_) < kLeastJump) return;
    for (const auto& [site, use] : highest_.sites) {
      const auto before = lowest_->sites.find(site);
      profile.sites[site].jump_bytes =
          use.in_use_bytes - (before == lowest_->sites.end() ? 0 : before->second.in_use_bytes);
    }
  }

  [[nodiscard]] bool is_done(const HeapProfileWindow& window) const {
    return polled_at_ >= duration_ &&
           (window.is_fresh() || query_.force_gc || polled_at_ >= duration_ + query_.max_wait);
  }

  // Polls often at first, to see the first collections soon.
  [[nodiscard]] Nanos next_poll(const HeapProfileWindow& window) const {
    const Nanos now = elapsed();
    const Nanos usual = window.is_fresh() || query_.force_gc
                            ? duration_ / 8
                            : std::clamp(now / 3, 50 * kMillisecond, kLongestPoll);
    return std::min(now + std::max(usual, kPollsToRests * fetch_time_),
                    polled_at_ < duration_ ? duration_ : duration_ + query_.max_wait);
  }

  // False if stopped. It ends early while the RSS rises fast, to see what the heap holds at the top.
  [[nodiscard]] bool rest_until(Nanos time) {
    constexpr Nanos kNap = 20 * kMillisecond;
    while (!context_.stop.raised() && elapsed() < time) {
      std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(kNap, time - elapsed())));
      if (rise_.is_rising(elapsed(), monitor_->rss()) &&
          elapsed() > fetched_at_ + std::max(kSecond / 4, kPollsToRests * fetch_time_))
        break;
    }
    return !context_.stop.raised();
  }

  const PprofEndpoint& endpoint_;
  const std::optional<Process>& process_;
  MemoryQuery query_;
  Nanos duration_;
  StackTable& stacks_;
  const CaptureContext& context_;
  Nanos began_ = monotonic_now();
  Nanos fetched_at_ = 0;
  Nanos polled_at_ = 0;
  Nanos fetch_time_ = 0;
  std::unique_ptr<MemoryMonitor> monitor_;
  RiseDetector rise_;
  std::optional<HeapProfile> lowest_;
  HeapProfile highest_;
  bool is_target_gone_ = false;
};

class GoHeapProfiler final : public HeapProfiler {
 public:
  GoHeapProfiler(PprofEndpoint endpoint, std::optional<Process> process, std::string save)
      : endpoint_(std::move(endpoint)), process_(std::move(process)), save_(std::move(save)) {}

  HeapObservation observe(MemoryQuery query, StackTable& stacks, const CaptureContext& context) override {
    SavedCopy copy({save_}, context.warnings);
    query.force_gc = query.force_gc || endpoint_.forces_gc;
    LiveHeap heap(endpoint_, process_, query, stacks, context);
    const HeapProfileWindow window = heap.watch();
    const auto& [start, end] = std::tie(window.start(), window.end());
    HeapObservation observed = heap.complete(
        heap_difference_in(endpoint_.base.authority(), start.profile, end.profile, end.time - start.time),
        window);
    if (!window.is_fresh())
      context.warnings.add(window.has_advanced() ? Warning::profile_lags : Warning::no_collection);
    copy.write(gzipped(as_bytes(heap_profile_to_pprof(observed.profile, stacks))));
    observed.origin.file = copy.commit();
    if (query.force_gc) add_leaked_goroutines(observed.process, endpoint_, context.stop);
    if (!context.stop.raised()) add_goroutine_creators(observed.process, endpoint_, context.stop);
    save_evidence(observed.origin.file, {}, observed.process, context.warnings);
    observed.origin.why_unnamed = kWhyProfileIsUnnamed;
    observed.origin.followed_objects = true;
    return observed;
  }

  // Asking for a profile makes the service allocate, so none is asked for during the trace.
  AnswerOr<HeapObservation> observe_around(const std::function<void()>& trace, StackTable& stacks,
                                           const CaptureContext& context) override {
    const Nanos max_wait = std::min(endpoint_.duration.value_or(kDefaultDuration), kDefaultDuration);
    LiveHeap heap(endpoint_, process_, {.max_wait = max_wait, .force_gc = endpoint_.forces_gc}, stacks,
                  context);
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
  std::optional<Process> process_;
  std::string save_;
};

}  // namespace

std::unique_ptr<HeapProfiler> make_heap_profiler(PprofEndpoint endpoint, std::optional<Process> process,
                                                 std::string save) {
  return std::make_unique<GoHeapProfiler>(std::move(endpoint), std::move(process), std::move(save));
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
