// A chain of who waited for whom, in plain words.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/latency/latency_report.h"
#include "model/memory.h"

namespace longpole {

// Such as "network wait".
std::string_view kind_in_words(Kind kind, const RuntimeTraits& runtime);
// Such as "DNS lookup", or else the kind's noun.
std::string_view state_in_words(Kind kind, WaitOn wait_on, const RuntimeTraits& runtime);
// The same for what the chain's time is for.
std::string_view state_in_words(Chain chain, const StackTable& stacks, const RuntimeTraits& runtime);
// Follows "the request": "waits for a DNS lookup".
std::string_view verb_for(Kind kind, WaitOn wait_on, const RuntimeTraits& runtime);
// ": SELECT ...", if the link waits for a call whose text is known.
std::string call_in_words(const Link& link, const StackTable& stacks);

// "main.reload (prices.go:41)". A closure goes by the name of the function that holds it.
std::string blamed_place(const StackTable& stacks, StackId frame);
// "60 calls of 2.40 ms".
std::string calls_in_words(double count, Nanos each, WaitOn wait_on);

// Such as "network wait in main.reload".
std::string headline(Kind kind, WaitOn wait_on, StackId blamed, const StackTable& stacks,
                     const RuntimeTraits& runtime);
std::string headline(Chain chain, StackId blamed, const StackTable& stacks, const RuntimeTraits& runtime);

// One sentence for each link. `blamed` is the frame to name in the link whose stack holds it. `callers` has
// the same for each service before the last, if that is known.
std::vector<std::string> chain_in_words(Chain chain, StackId blamed, const StackTable& stacks,
                                        const RuntimeTraits& runtime, std::span<const StackId> callers = {});

}  // namespace longpole
