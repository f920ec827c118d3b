// Writes a Go 1.26 trace from a script, so that a corner case can be read in review.
//
// A line is "MILLISECONDS GOROUTINE VERB [WORDS] [@ FRAMES]", with frames outermost first. A goroutine first
// named in a line is already running. Goroutine 0 is the scheduler. The verbs:
//
//   begin TASK NAME [PARENT], end TASK       region TASK NAME, endregion TASK NAME, log TASK CATEGORY MESSAGE
//   block REASON (an _ stands for a space)   wake G (G starts at once), ready G (it waits for a start)
//   go G ENTRY (G starts at once), exit      preempt, start, sample
//   syscall, return                          assist, assisted, stop-world REASON, start-world
//   parked (waiting since before the trace)  heap BYTES, collect, collected
//
// A line that says "generation" starts the next one. After "clock-back", times may be earlier than before.
#pragma once

#include <string>
#include <string_view>

namespace longpole {

std::string encode_text_trace(std::string_view script);

}  // namespace longpole
