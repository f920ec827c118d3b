// The sentences about an endpoint that the terminal and the page share.
#pragma once

#include <string>

#include "analysis/latency/latency_report.h"
#include "model/memory.h"

namespace longpole {

// Such as "network wait in main.reload", followed by "(a guess)" if the blame is a guess.
std::string blame_headline(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime);

// "60 calls of 2.40 ms".
std::string many_calls_in_words(const Blame& blame);
// ", against 2", unless a typical request makes none.
std::string usual_calls_in_words(const CallCounts& calls);
// The user's frames from the handler down, on one line. Empty if that would only repeat the function.
std::string call_path_in_words(const Blame& blame, const StackTable& stacks);

// The sentence has no final full stop.
std::string verdict_in_words(const EndpointLatency& endpoint);
// For a table: the first cause, or why there is none.
std::string verdict_in_brief(const EndpointLatency& endpoint, const StackTable& stacks,
                             const RuntimeTraits& runtime);

// "; the same cause hurts A and B", with that `lead`. Empty if the finding is of one endpoint alone.
std::string others_in_words(std::string_view lead, const LatencyFinding& finding,
                            const LatencyReport& report);

// Each is empty where it does not apply. The caller completes two_speeds_in_words() by appending the blame.
std::string baseline_in_words(const EndpointLatency& endpoint);
std::string two_speeds_in_words(const EndpointLatency& endpoint);
std::string backlog_in_words(const Cause& cause);

}  // namespace longpole
