// Who had the processors, sampled on a fixed grid of time, to explain why a goroutine got none.
#pragma once

#include <cstdint>
#include <deque>

#include "base/inline.h"
#include "base/time.h"
#include "paths/overlays.h"
#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/walk/span_log.h"

namespace longpole::go {

class CpuUsage final : public CpuHogs {
 public:
  CpuUsage(const StackTable& stacks, const StackTraitsTable& traits) : stacks_(stacks), traits_(traits) {}

  LONGPOLE_INLINE void note(const Span& running) {
    if ((running.start ^ running.end) >> kGridShift != 0) [[unlikely]]
      add(running);
  }

  // The job must also have had enough CPU time to fill half of the interval.
  [[nodiscard]] std::optional<Hog> hog(Nanos start, Nanos end) const override;
  [[nodiscard]] StackId spender(Nanos start, Nanos end) const override { return leader(start, end, 0); }

 private:
  static constexpr int kGridShift = 18;  // About a quarter of a millisecond.

  struct Run {
    Nanos start = 0;
    Nanos end = 0;
    StackId stack{};
    FunctionId job{};
  };

  void add(const Span& running);
  // One stack of the job that had half of all the running time in the interval, and at least `least`.
  [[nodiscard]] StackId leader(Nanos start, Nanos end, Nanos least) const;

  const StackTable& stacks_;
  const StackTraitsTable& traits_;
  std::deque<Run> runs_;  // By end.
};

}  // namespace longpole::go
