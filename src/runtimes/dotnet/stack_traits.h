// What the framework's frames in a stack say about a thread.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/path.h"

namespace longpole::dotnet {

enum class ThreadRole : std::uint8_t { unknown, pool, sockets, timers };

struct StackTraits {
  Kind in_native_code = Kind::running;  // What a thread with this stack does, when outside managed code.
  ThreadRole role = ThreadRole::unknown;
  bool releases_semaphore = false;
  bool is_continuation = false;  // It was cut where the frames of whoever completed a task begin.
  bool has_gap = false;          // A frame has no name, and it is not the stub of a call into native code.
  std::uint32_t depth = 0;
};

class StackTraitsTable {
 public:
  explicit StackTraitsTable(const StackTable& stacks) : stacks_(stacks) {}

  StackTraits of(StackId stack);
  // Whether it has a frame of the user's or of a dependency.
  [[nodiscard]] bool is_owned(StackId stack) const {
    return stacks_.owner(stacks_.blamed_frame(stack)) >= Owner::dependency;
  }
  [[nodiscard]] FunctionId blamed_function(StackId stack) const {
    return stacks_.function(stacks_.blamed_frame(stack));
  }
  [[nodiscard]] bool passes_through(StackId stack, FunctionId function) const;

 private:
  const StackTable& stacks_;
  std::vector<std::optional<StackTraits>> known_;
};

}  // namespace longpole::dotnet
