// A chain of who waited for whom, in plain words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/latency_report.h"
#include "model/memory.h"

namespace longpole {

// "network wait in main.reload".
std::string headline(Kind kind, std::string_view function, bool has_function, Runtime runtime);

// One sentence for each link. `blamed` is the frame to name in the link whose stack holds it.
std::vector<std::string> chain_in_words(Chain chain, StackId blamed, const StackTable& stacks,
                                        Runtime runtime);

}  // namespace longpole
