// Names a long stretch of running time. A trace has stacks only where a goroutine calls into the runtime,
// and where it is caught by a CPU sample, a preemption or the collector.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <utility>

#include "base/time.h"
#include "model/path.h"
#include "runtimes/go/symbols/stack_traits.h"

namespace longpole::go {

class ComputationNamer {
 public:
  // A shorter computation simply takes the next call's stack. A longer one need not belong to the next call,
  // so without a sample it is named by the deepest function that the calls before and after it share.
  static constexpr Nanos kLong = 500 * kMicrosecond;

  struct Computation {
    StackId previous_call{};
    StackId next_call{};
    StackId caught{};
    Nanos length = 0;
    bool hands_over = false;  // The next call wakes someone: an unlock or a send, which ends its own work.
  };
  struct Name {
    StackId stack{};
    Evidence evidence = Evidence::next_event;
    StackId before{};
  };

  ComputationNamer(const StackTable& stacks, const StackTraitsTable& traits)
      : stacks_(stacks), traits_(traits) {}

  Name name(const Computation& computation);

 private:
  [[nodiscard]] StackId enclosing_frame(const Computation& computation) const;

  const StackTable& stacks_;
  const StackTraitsTable& traits_;
  // The latest caught stack for each pair of calls and length class.
  boost::unordered_flat_map<std::pair<std::uint64_t, int>, StackId> catches_;
};

}  // namespace longpole::go
