// The sentences about requests that are stuck, or queued in an overload.
#pragma once

#include <string>

#include "output/words/finding_words.h"

namespace longpole {

// For a finding whose basis is `unfinished` or `overload`. It leaves `function` empty.
WordedFinding word_backlog(const LatencyFinding& finding, const LatencyReport& report,
                           const RuntimeTraits& runtime, const StackTable& stacks);

// "13 stuck, the oldest for at least 4.00 s; 11 of them began before the recording".
std::string unfinished_in_words(const Unfinished& unfinished);

}  // namespace longpole
