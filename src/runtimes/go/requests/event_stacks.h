// What the pass for requests asks of nearly every event's stack, by a generation's own ids, in one load.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/inline.h"
#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/symbols/symbols.h"

namespace longpole::go {

struct EventStack {
  StackId id{};
  HttpStep http = HttpStep::none;
  bool is_scheduler = false;
};

class EventStacks {
 public:
  void load(const Symbols& symbols, const StackTraitsTable& traits) {
    unknown_ = symbols.id_count();
    stacks_.clear();
    for (std::uint64_t id = 0; id <= unknown_; ++id) {
      const StackId stack = symbols.stack(id);
      stacks_.push_back({stack, traits.of(stack).http, traits.of(stack).is_scheduler});
    }
  }

  LONGPOLE_INLINE const EventStack& operator[](std::uint64_t id) const {
    return stacks_[std::min(id, unknown_)];
  }

 private:
  std::vector<EventStack> stacks_;
  std::uint64_t unknown_ = 0;  // The last entry stands for every id that the generation lacks.
};

}  // namespace longpole::go
