// The methods of the framework and of common libraries that show what a wait is for.
#pragma once

#include "model/kind.h"
#include "model/stacks.h"
#include "model/wait_on.h"

namespace longpole::dotnet {

// What a thread or an await with some stack waits for, by the kind of its wait.
struct WaitSigns {
  WaitOn lock = WaitOn::unknown;
  WaitOn io = WaitOn::unknown;  // On the network or in a system call.
  bool is_backoff = false;
  bool is_idle = false;  // A worker waits here for its next job.

  [[nodiscard]] WaitOn wait_on(Kind kind) const;
};

WaitSigns wait_signs_in(const StackTable& stacks, StackId stack);

}  // namespace longpole::dotnet
