// From an input to the answer about its requests. Both calls throw Error where there is none.
#pragma once

#include <optional>
#include <string>

#include "analysis/latency_report.h"
#include "capture/input.h"
#include "model/memory.h"
#include "model/trace_info.h"
#include "model/tracing_report.h"
#include "runtimes/go/request_tracer.h"

namespace longpole {

struct LatencyQuery {
  go::RequestMode mode = go::RequestMode::automatic;
  std::optional<std::string> endpoint;
};

struct LatencyAnswer {
  TraceExtent extent;
  LatencyReport report;
  TracingReport tracing;
};

Runtime runtime_of(const Input& input);

LatencyAnswer explain_latency(Input& input, const LatencyQuery& query, StackTable& stacks);

// The request with that id, or else the slowest.
RequestDetail explain_request(Input& input, const LatencyQuery& query, std::optional<RequestId> id,
                              StackTable& stacks);

}  // namespace longpole
