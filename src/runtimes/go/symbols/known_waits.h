// The functions of the runtime and of common libraries that show what a goroutine waits for.
#pragma once

#include <string_view>

#include "model/kind.h"
#include "model/stacks.h"
#include "model/wait_on.h"

namespace longpole::go {

// The kind of wait that a call of `function` parks a goroutine in; Kind::other if it is none that we know.
Kind kind_of_wait_in(std::string_view function);

// What a goroutine under some function waits for, by the kind of its wait.
struct WaitSigns {
  WaitOn lock = WaitOn::unknown;
  WaitOn channel = WaitOn::unknown;
  WaitOn io = WaitOn::unknown;  // On the network or in a system call.
  WaitOn sleep = WaitOn::unknown;
  WaitOn running = WaitOn::unknown;
  bool only_pauses = false;  // A function of the user's with a name like `sleep`, which its caller explains.

  [[nodiscard]] WaitOn wait_on(Kind kind) const;
  // These signs, followed by those of a callee.
  [[nodiscard]] WaitSigns with_callee(const WaitSigns& callee, Owner owner) const;
};

WaitSigns signs_of(std::string_view function, Owner owner);

}  // namespace longpole::go
