// Sums up what other services did during part of a request, for the rows under its calls.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analysis/latency/latency_report.h"
#include "model/runtime_traits.h"

namespace longpole {

// All of one service's time, under one call, that has the same words.
struct CalleeStep {
  std::size_t depth = 0;  // How many calls away it is.
  std::string label;
  Chain chain;  // That of its longest segment, within that service.
  StackId frame{};
  std::vector<std::pair<Nanos, Nanos>> spans;
  Nanos time = 0;
};

// The request with every chain ending at its call. It has the same links.
RequestDetail as_caller_sees(RequestDetail detail);

// In the order in which they first happen, each before the steps under it.
std::vector<CalleeStep> callee_steps(const RequestDetail& detail, Nanos start, Nanos end,
                                     const StackTable& stacks, const RuntimeTraits& runtime);

}  // namespace longpole
