// A chain of who waited for whom, in plain words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/latency/latency_report.h"
#include "model/memory.h"

namespace longpole {

// Such as "network wait".
std::string_view kind_in_words(Kind kind, const RuntimeTraits& runtime);
// The kind of the last link that was waited for, in words. It tells a WaitGroup and the like from a lock.
std::string state_in_words(Chain chain, const RuntimeTraits& runtime);

// Such as "network wait in main.reload".
std::string headline(Chain chain, StackId blamed, const StackTable& stacks, const RuntimeTraits& runtime);

// One sentence for each link. `blamed` is the frame to name in the link whose stack holds it.
std::vector<std::string> chain_in_words(Chain chain, StackId blamed, const StackTable& stacks,
                                        const RuntimeTraits& runtime);

}  // namespace longpole
