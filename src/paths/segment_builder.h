// Builds a Path from the stretches that a runtime's walker finds, from the request's end backward. It
// lays the host's stops, pauses and CPU hogs over them, joins neighbours that are alike, and works out how
// much the request can gain from each.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/inline.h"
#include "model/path.h"
#include "paths/overlays.h"
#include "paths/stops.h"

namespace longpole {

class SegmentBuilder {
 public:
  // A walk stops following waits at these limits. Each waiter in a lock's queue adds a level or two, so the
  // depth must exceed a service's number of connections.
  static constexpr std::size_t kMaxSize = 100'000;
  static constexpr int kMaxDepth = 2000;

  // A wait inside which all time shares one limit on what the request can gain.
  using Scope = std::uint32_t;
  static constexpr Scope kNoScope = std::numeric_limits<Scope>::max();

  // Whether a pause that overlaps a stretch is blamed for the overlap.
  enum class Paused : std::uint8_t {
    always,                 // Without the pause, its work could have gone on.
    if_it_ends_soon_after,  // A wait, whose end the pause may have delayed.
    never
  };

  struct Stretch {
    Nanos start = 0;
    Nanos end = 0;
    Link link;
    ActorId actor{};
    Paused paused = Paused::if_it_ends_soon_after;
    // These differ from `start` and `end` if the stretch is only part of its wait, or of its time on a
    // thread.
    Nanos wait_end = end;
    Nanos wait_start = start;
    ThreadId thread{};          // The one that ran it, or that ended the wait, if that is known.
    bool is_unsampled = false;  // A profiler was on, and took no sample of this running time.
    // Stands for all that goes into its chain besides `link`. Given that, a path has each chain about once.
    std::optional<std::uint64_t> context;
  };

  SegmentBuilder(const Stops& stops, const Pauses& pauses, const CpuHogs& hogs)
      : stops_(stops), pauses_(pauses), hogs_(hogs) {}

  void begin(Nanos end);
  // The request can gain at most `slack` from whatever happened during this wait.
  Scope open_scope(Scope outer, Nanos start, Nanos end, Nanos slack);
  // Another part of the request ended at this time, so the wait around it could not have ended earlier.
  void note_runner_up(Nanos time);

  // The stretches between these two are of one call. It is counted in the first of them that is a wait. If
  // its answer was there at once and none is, it is counted with the next call from the same `site`.
  void begin_call(StackId site) {
    uncounted_calls_ = std::exchange(call_site_, site) == site ? uncounted_calls_ + 1 : 1;
    is_in_call_ = true;
  }
  void end_call() { is_in_call_ = false; }

  // The path waits for a call to another service. Its segments will show when that was sent and answered.
  void note_outgoing(Nanos began, Nanos ended) { path_.calls.push_back({began, ended}); }

  // Stretches come latest first: each must end where the previous one began. For each part of the stretch,
  // `write_chain(link, links)` appends the chain of waits that leads to `link`, and usually `link` too.
  template <class WriteChain>
  LONGPOLE_INLINE void add(Scope scope, const Stretch& stretch, const WriteChain& write_chain) {
    ++path_.stretches;
    Nanos end = stretch.end;
    if (stops_.may_touch(stretch.thread) && stretch.paused != Paused::never) [[unlikely]]
      end = add_stops(scope, stretch, write_chain);
    add_unstopped(scope, stretch, stretch.start, end, write_chain);
  }

  // The path lasts until the next begin().
  const Path& finish();

  [[nodiscard]] std::size_t size() const { return path_.segments.size() + scopes_.size(); }
  [[nodiscard]] Nanos slack_of(Scope scope) const {
    return scope == kNoScope ? kForever : scopes_[scope].slack;
  }

 private:
  // A shorter wait for a CPU or a pool thread is ordinary scheduling, so no hog is blamed for it.
  static constexpr Nanos kLongWaitForCpu = kMillisecond;

  struct OpenScope {
    Nanos start = 0;
    Nanos end = 0;
    Nanos slack = kForever;
    Scope parent = kNoScope;
    bool has_inner_wait = false;
  };

  struct SharedChain {
    Link link;
    std::uint64_t context = 0;
    std::uint64_t path = 0;  // Its number.
    std::uint32_t first_link = 0;
    std::uint32_t link_count = 0;
  };

  static bool is_held_up(const Stretch& stretch, const Overlay& pause);
  void add_hog(Nanos start, Nanos end);
  void time_calls();

  // Returns where the rest of the stretch ends.
  template <class WriteChain>
  [[gnu::noinline]] Nanos add_stops(Scope scope, const Stretch& stretch, const WriteChain& write_chain) {
    stops_.find_in({stretch.wait_start, stretch.wait_end, stretch.link.kind, stretch.paused == Paused::always,
                    stretch.thread},
                   stopped_);
    Nanos end = stretch.end;
    for (Overlay stop : stopped_) {
      stop.start = std::max(stop.start, stretch.start);
      stop.end = std::min(stop.end, end);
      if (stop.end <= stop.start) continue;
      add_unstopped(scope, stretch, stop.end, end, write_chain);
      add_stopped(scope, stretch, stop, write_chain);
      end = stop.start;
    }
    return end;
  }

  template <class WriteChain>
  void add_stopped(Scope scope, const Stretch& stretch, const Overlay& stop, const WriteChain& write_chain) {
    const std::size_t first_link = path_.links.size();
    write_stop(stretch.link, stop, path_.links, write_chain);
    end_segment(scope, stretch.actor, stop.start, stop.end, first_link);
  }

  template <class WriteChain>
  LONGPOLE_INLINE void add_unstopped(Scope scope, const Stretch& stretch, Nanos start, Nanos end,
                                     const WriteChain& write_chain) {
    for (; after_pauses_ != pauses_.list().begin() && after_pauses_[-1].end > start; --after_pauses_) {
      const Overlay& pause = after_pauses_[-1];
      if (pause.start < end && is_held_up(stretch, pause)) {
        const Nanos paused_from = std::max(start, pause.start);
        add_unpaused(scope, stretch, std::min(end, pause.end), end, write_chain);
        add_paused(scope, stretch, paused_from, std::min(end, pause.end), pause, write_chain);
        end = paused_from;
      }
      if (pause.start < start) break;  // The pause also overlaps what comes before.
    }
    add_unpaused(scope, stretch, start, end, write_chain);
  }

  template <class WriteChain>
  void add_unpaused(Scope scope, const Stretch& stretch, Nanos start, Nanos end,
                    const WriteChain& write_chain) {
    if (end <= start) return;
    if (stretch.is_unsampled && end - start >= Stops::kSurelyUnsampled) [[unlikely]]
      return add_stopped(scope, stretch, {start, end, Kind::off_cpu}, write_chain);
    const bool may_have_hog = stretch.link.kind == Kind::runnable && end - start >= kLongWaitForCpu;
    if (stretch.context && !may_have_hog) {
      const SharedChain& chain = shared_chain(stretch.link, *stretch.context, write_chain);
      add_segment(scope, stretch.actor, start, end, chain.first_link, chain.link_count);
    } else {
      const std::size_t first_link = path_.links.size();
      write_chain(stretch.link, path_.links);
      if (may_have_hog) add_hog(start, end);
      end_segment(scope, stretch.actor, start, end, first_link);
    }
    if (is_in_call_ && !is_on_cpu(stretch.link.kind) && stretch.link.kind != Kind::runnable)
      path_.segments.back().calls += std::exchange(uncounted_calls_, 0);
  }

  // A path through a queue has hundreds of segments, but few chains.
  template <class WriteChain>
  LONGPOLE_INLINE const SharedChain& shared_chain(const Link& link, std::uint64_t context,
                                                  const WriteChain& write_chain) {
    const std::uint64_t stacks =
        pack(static_cast<std::uint32_t>(link.stack), static_cast<std::uint32_t>(link.before));
    SharedChain& chain =
        shared_chains_[(scramble(context + stacks) + index_of(link.kind)) % shared_chains_.size()];
    if (chain.path == paths_begun_ && chain.context == context && chain.link == link) return chain;
    const auto first_link = static_cast<std::uint32_t>(path_.links.size());
    write_chain(link, path_.links);
    return chain = {link, context, paths_begun_, first_link,
                    static_cast<std::uint32_t>(path_.links.size()) - first_link};
  }

  template <class WriteChain>
  void add_paused(Scope scope, const Stretch& stretch, Nanos start, Nanos end, const Overlay& pause,
                  const WriteChain& write_chain) {
    if (end <= start) return;
    const std::size_t first_link = path_.links.size();
    write_chain(Link{.role = stretch.link.role, .kind = pause.kind, .stack = stretch.link.stack},
                path_.links);
    path_.links.push_back(culprit_of(pause));
    end_segment(scope, stretch.actor, start, end, first_link);
  }

  // Ends a segment whose chain is the links from `first_link` on.
  LONGPOLE_INLINE void end_segment(Scope scope, ActorId actor, Nanos start, Nanos end,
                                   std::size_t first_link) {
    if (!add_segment(scope, actor, start, end, first_link, path_.links.size() - first_link))
      path_.links.resize(first_link);
  }

  // False if its neighbour matches, and was extended instead.
  LONGPOLE_INLINE bool add_segment(Scope scope, ActorId actor, Nanos start, Nanos end, std::size_t first_link,
                                   std::size_t link_count) {
    const Chain chain = Chain(path_.links).subspan(first_link, link_count);
    Segment* later = path_.segments.empty() ? nullptr : &path_.segments.back();
    // Chains that differ mostly do so in their last link.
    if (later != nullptr && later->slack == scope && later->actor == actor &&
        std::ranges::equal(path_.chain(*later) | std::views::reverse, chain | std::views::reverse)) {
      later->start = start;
      return false;
    }
    // Filled in place: a copy would have to wait for the stores that had just built it.
    Segment& segment = path_.segments.emplace_back();
    segment.start = start;
    segment.end = end;
    segment.first_link = static_cast<std::uint32_t>(first_link);
    segment.link_count = static_cast<std::uint32_t>(chain.size());
    segment.slack = scope;
    segment.actor = actor;
    return true;
  }

  const Stops& stops_;
  const Pauses& pauses_;
  const CpuHogs& hogs_;
  Path path_;  // Until finish(), a segment's slack is its scope.
  std::vector<OpenScope> scopes_;
  std::array<SharedChain, 128> shared_chains_{};  // A newer one takes the place of an older.
  std::uint64_t paths_begun_ = 0;
  std::vector<Overlay> stopped_;
  StackId call_site_{};
  std::uint32_t uncounted_calls_ = 0;
  bool is_in_call_ = false;
  std::vector<std::uint32_t> slack_entries_;   // By scope.
  Pauses::List::const_iterator after_pauses_;  // The walk has yet to pass the pauses before this one.
};

}  // namespace longpole
