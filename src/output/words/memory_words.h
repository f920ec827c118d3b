// Wording that the text outputs of `watch` and `memory` share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/memory/memory_report.h"
#include "model/memory.h"

namespace longpole {

// "large allocation".
std::string reason_in_words(GcReason reason);

// Whether the heap rose enough over the recording to be worth a second look.
bool is_growing(const MemoryReport& report);

// "03:12:07.250", in UTC.
std::string time_of_day(WallTime time);

// The code around a stack's blamed frame, as in "in System.String.Concat, from Shop.Api.Get ← Shop.Main".
// Empty if there is none worth naming.
std::string surroundings(const StackTable& stacks, StackId stack, StackId blamed);

}  // namespace longpole
