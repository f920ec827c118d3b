// Chooses, on the stack of an allocation, the call that someone would change: the deepest of the user's
// functions that is not a shared helper. A helper that allocates for many callers alike is the answer itself.
#pragma once

#include <boost/container/static_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <vector>

#include "model/runtime_traits.h"
#include "model/stacks.h"

namespace longpole {

// The user's frames of a stack, from its handler or its job down.
struct UserCalls {
  enum class Entry : std::uint8_t { unknown, handler, job };

  std::vector<StackId> frames;
  Entry entry = Entry::unknown;  // What the first frame is.
  StackId dispatch{};  // If there are no frames, the library's frame that passed the request to its handler.
};

UserCalls user_calls_in(StackId stack, const StackTable& stacks, const RuntimeTraits& runtime);

// The same for stacks whose innermost two functions of the user's are the same. It tells a helper's callers
// apart, for a tally that cannot afford to keep whole stacks.
std::uint64_t call_site_of(StackId stack, const StackTable& stacks);

class ByteBlamer {
 public:
  // Any stack in the table counts as evidence of which functions are shared.
  ByteBlamer(const StackTable& stacks, const RuntimeTraits& runtime);

  // Says how much of what is being ranked a stack has. Without any, every helper passes the blame on.
  void weigh(StackId stack, double weight);
  [[nodiscard]] StackId frame_to_blame(StackId stack) const;

 private:
  static constexpr std::size_t kManyCallers = 3;

  [[nodiscard]] bool passes_blame_on(StackId frame, bool is_innermost) const;

  const StackTable& stacks_;
  const RuntimeTraits& runtime_;
  boost::unordered_flat_map<FunctionId, boost::container::static_vector<FunctionId, kManyCallers>> callers_;
  boost::unordered_flat_map<FunctionId, std::map<TextId, double>> weight_by_caller_;
};

}  // namespace longpole
