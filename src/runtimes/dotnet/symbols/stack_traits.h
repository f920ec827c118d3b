// What the framework's frames in a stack say about a thread.
#pragma once

#include <cstdint>
#include <vector>

#include "base/inline.h"
#include "model/path.h"
#include "runtimes/dotnet/symbols/known_waits.h"

namespace longpole::dotnet {

// Joins the async methods of one name, where no stack has shown which of them ran.
inline constexpr std::string_view kOr = " or ";

enum class ThreadRole : std::uint8_t { unknown, pool, sockets, timers };

struct StackTraits {
  Kind in_native_code = Kind::running;  // What a thread with this stack does, when outside managed code.
  ThreadRole role = ThreadRole::unknown;
  WaitSigns signs;
  bool releases_semaphore = false;  // Also set if it waits for one, or for a pool of connections.
  bool is_in_client = false;        // It ends inside the client of some network protocol.
  bool awaits_in_library = false;   // The innermost method, past the machinery of tasks, is not the user's.
  bool ends_race = false;           // It completes a Task.WhenAny or a WaitAsync.
  bool enters_lock = false;         // It takes a lock, unlike a wait for a signal or for work.
  bool serves_stream = false;       // It is in a streaming gRPC method.
  bool is_too_deep = false;         // The runtime left out its outer frames.
  bool is_continuation = false;     // It was cut where the frames of whoever completed a task begin.
  bool has_gap = false;             // A frame has no name, and it is not the stub of a call into native code.
  std::uint32_t depth = 0;
  // How many library frames hand a request on down its pipeline, and the innermost of them.
  std::uint32_t dispatchers = 0;
  StackId dispatcher{};
};

class StackTraitsTable {
 public:
  explicit StackTraitsTable(const StackTable& stacks) : stacks_(stacks) {}

  [[nodiscard]] const StackTable& stacks() const { return stacks_; }
  LONGPOLE_INLINE StackTraits of(StackId stack) {
    if (index_of(stack) >= known_.size() || !known_[index_of(stack)].is_known) [[unlikely]]
      learn(stack);
    return known_[index_of(stack)].traits;
  }
  // Whether it has a frame of the user's or of a dependency.
  [[nodiscard]] bool is_owned(StackId stack) const { return owner_of(stack) >= Owner::dependency; }
  [[nodiscard]] bool is_users(StackId stack) const { return owner_of(stack) == Owner::user; }
  [[nodiscard]] Owner owner_of(StackId stack) const { return stacks_.best_owner(stack); }
  [[nodiscard]] FunctionId best_owned_function(StackId stack) const {
    return stacks_.function(stacks_.best_owned_frame(stack));
  }
  [[nodiscard]] bool passes_through(StackId stack, FunctionId function) const;
  // Whether the two stacks have a function in common.
  [[nodiscard]] bool overlaps(StackId whole, StackId part) const;

 private:
  struct Entry {
    StackTraits traits;
    bool is_known = false;
  };

  void learn(StackId stack);

  const StackTable& stacks_;
  std::vector<Entry> known_;
};

}  // namespace longpole::dotnet
