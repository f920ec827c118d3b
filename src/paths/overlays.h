// Pauses and CPU hogs. They are laid over a path, because they explain a stretch of it better than the
// request's own state does.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "model/overlay.h"
#include "model/path.h"

namespace longpole {

// The recent times when the whole process stood still. In time order, and none overlap.
class Pauses {
 public:
  using List = std::deque<Overlay>;

  void add(const Overlay& pause) {
    if (list_.size() == kMaxPauses) list_.pop_front();
    list_.push_back(pause);
  }

  [[nodiscard]] const List& list() const { return list_; }
  [[nodiscard]] List::const_iterator first_starting_from(Nanos time) const {
    return std::ranges::partition_point(list_, [time](const Overlay& pause) { return pause.start < time; });
  }
  [[nodiscard]] std::vector<Overlay> overlapping(Nanos start, Nanos end) const {
    const auto last = first_starting_from(end);
    return {std::partition_point(list_.begin(), last,
                                 [start](const Overlay& pause) { return pause.end <= start; }),
            last};
  }

 private:
  static constexpr std::size_t kMaxPauses = 100'000;

  List list_;
};

// The link that follows a paused one.
inline Link culprit_of(const Overlay& pause) {
  return {.role = Role::caused_by, .kind = pause.kind, .stack = pause.culprit, .detail = pause.reason};
}

// Knows who had the CPUs, or the threads that requests run on. Only long waits need this, so it
// is worked out on demand.
class CpuHogs {
 public:
  struct Hog {
    Kind kind = Kind::running;  // A hog may hold its thread while it is blocked.
    StackId stack{};
    WaitOn wait_on = WaitOn::unknown;
  };

  CpuHogs() = default;
  CpuHogs(const CpuHogs&) = delete;
  CpuHogs& operator=(const CpuHogs&) = delete;
  virtual ~CpuHogs() = default;

  // The one job that had at least half of the CPUs or threads in this time, if there is one.
  [[nodiscard]] virtual std::optional<Hog> hog(Nanos start, Nanos end) const = 0;
  // Where the one job ran that used at least half of the process's CPU time meanwhile, if there is one.
  [[nodiscard]] virtual StackId spender(Nanos /*start*/, Nanos /*end*/) const { return StackId::none; }
};

}  // namespace longpole
