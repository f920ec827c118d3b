// Services write their own retry loops, semaphores and loggers, which no table of libraries can list. Their
// names follow conventions, in any language. A hint only chooses the words for a wait that was measured.
#pragma once

#include <string_view>

namespace longpole {

struct NameHints {
  bool retries = false;   // "retry.Do", "Backoff.WaitAsync"
  bool pauses = false;    // "sleepContext", "DelayAsync"
  bool acquires = false;  // "(*Limiter).Acquire", "(*Pool).Get"
  bool logs = false;      // "(*fileLogger).Write"
};

NameHints hints_in_name(std::string_view function);

}  // namespace longpole
