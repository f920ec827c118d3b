// What is said of an endpoint, in the terminal and on a page.
#pragma once

#include <string>

#include "analysis/latency/latency_report.h"
#include "model/memory.h"

namespace longpole {

// "network wait in main.reload", and "(a guess)" if it is one.
std::string blame_headline(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime);

// Without its last full stop.
std::string verdict_in_words(const EndpointLatency& endpoint);
// For a table: the first cause, or why there is none.
std::string verdict_in_brief(const EndpointLatency& endpoint, const StackTable& stacks,
                             const RuntimeTraits& runtime);

// These are empty where they do not apply. The second ends where its blame is to follow.
std::string baseline_in_words(const EndpointLatency& endpoint);
std::string two_speeds_in_words(const EndpointLatency& endpoint);
std::string backlog_in_words(const Cause& cause);

}  // namespace longpole
