// The times when the host kept a traced process from running, on the trace's clock. They come from the
// kernel's evidence where there is some, and else from the trace's own silences.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "base/inline.h"
#include "base/warnings.h"
#include "model/host_evidence.h"
#include "paths/overlays.h"
#include "paths/quota_rhythm.h"

namespace longpole {

class Stops {
 public:
  // A profiler samples a running thread every 10 ms, give or take a tick of the kernel. Without a sample for
  // this long, the thread was surely stopped. The shorter time counts only if it also ends on a quota's beat.
  static constexpr Nanos kSurelyUnsampled = 25 * kMillisecond;
  static constexpr Nanos kShortestStall = 10 * kMillisecond;

  // One state of a goroutine or task, from one of its events to the next.
  struct State {
    Nanos start = 0;
    Nanos end = 0;
    Kind kind = Kind::running;
    bool needs_cpu = true;  // If not, it is a wait, and a stop matters only if it delayed its end.
    ThreadId thread{};      // The one that ran it, or that ended the wait.
  };

  // `feed` may be empty.
  Stops(HostFeed feed, StackTable& stacks, const CpuHogs& hogs)
      : feed_(std::move(feed)), stacks_(stacks), hogs_(hogs) {}

  // Comes first. `origin` is the trace's time zero on the process's clock, and `threads` are some of its own.
  void begin(Nanos origin, std::span<const ThreadId> threads);
  // Takes in what a live feed has seen since the last call.
  void catch_up();

  // Call it for each of the trace's events. Returns whether the event ends a silence.
  LONGPOLE_INLINE bool note_event(Nanos time) {
    const bool ends_silence = time - last_event_ >= kShortestStall;
    if (ends_silence) [[unlikely]]
      note_silence(time);
    last_event_ = time;
    return ends_silence;
  }
  // For a trace in which running code is never silent for long: nothing ran in the silence that just ended.
  void note_nothing_ran();
  // A sample was due in this time, which has just ended, and none came. If the whole trace was silent for
  // most of it, the whole process was stopped.
  void note_missed_sample(Nanos start, Nanos end);

  [[nodiscard]] bool may_touch(ThreadId thread) const {
    return !of_process_.empty() || !stopped_silences_.empty() ||
           (thread != ThreadId::none && !by_thread_.empty());
  }
  // Whether a stop of this one thread lies in that time.
  [[nodiscard]] bool has_stopped(ThreadId thread, Nanos start, Nanos end) const;
  // Fills `parts` with the time in the state that stops are to blame for, latest first.
  void find_in(const State& state, std::vector<Overlay>& parts) const;
  // The stop of the whole process in which something that first shows at `time` probably came. Null if none.
  [[nodiscard]] const Stop* just_before(Nanos time) const;
  // Those of the whole process.
  [[nodiscard]] std::vector<Overlay> overlapping(Nanos start, Nanos end) const;
  [[nodiscard]] Overlay overlay_of(const Stop& stop, Nanos start, Nanos end) const;

  // How long the whole process was stopped in that way.
  [[nodiscard]] Nanos total(Kind kind, Nanos from, Nanos until) const;
  // For a trace that covers this time. `is_sampled` says that its samples would have shown a stop.
  [[nodiscard]] HostReport report(Nanos from, Nanos until, bool is_sampled, Warnings& warnings) const;

 private:
  using List = std::deque<Stop>;  // By end.

  void note_silence(Nanos until);
  void add_inferred(bool is_on_beat);
  void take(HostEvidence evidence);
  void claim(const List& stops, const State& state, std::vector<Overlay>& parts) const;
  void claim_silences(const State& state, std::vector<Overlay>& parts) const;
  // These two are about the latest silence.
  [[nodiscard]] bool sees_quotas() const;
  [[nodiscard]] bool is_silence_explained() const;

  HostFeed feed_;
  StackTable& stacks_;
  const CpuHogs& hogs_;
  Nanos origin_ = 0;
  HostEvidence evidence_;  // Without its stops.
  Nanos taken_until_ = -kForever;
  bool is_of_another_ = false;  // The evidence was of another process.
  List of_process_;
  boost::unordered_flat_map<ThreadId, List> by_thread_;
  List stopped_silences_;  // Times in which nothing ran and some thread was stopped.

  QuotaRhythm rhythm_;
  Nanos last_event_ = kForever;
  Stop silence_;  // The latest time in which the trace had no event.

  bool has_inferred_ = false;
};

// Appends the links for a part of a path that `stop` is to blame for, after `write_chain` has had the first.
template <class WriteChain>
void write_stop(Link stopped, const Overlay& stop, std::vector<Link>& links, const WriteChain& write_chain) {
  write_chain(Link{.role = stopped.role, .kind = stop.kind, .stack = stopped.stack, .detail = stop.reason},
              links);
  if (stop.culprit != StackId::none)
    links.push_back({.role = Role::caused_by,
                     .kind = Kind::running,
                     .evidence = Evidence::sampled,
                     .stack = stop.culprit});
}

}  // namespace longpole
