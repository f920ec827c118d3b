// One cause as part of a sentence, and what to do about it.
#pragma once

#include <string>
#include <string_view>

#include "analysis/latency/latency_report.h"
#include "model/runtime_traits.h"

namespace longpole {

// Why a request loses the time: "main.loadTax (tax.go:29) waits for an HTTP response".
// `subject` stands for the request, where the clause speaks of it.
std::string blame_clause(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime,
                         std::string_view subject = "it");
// What to change, or what to record if the blame is in doubt. Whole sentences.
std::string step_for(const Blame& blame, const StackTable& stacks);

}  // namespace longpole
