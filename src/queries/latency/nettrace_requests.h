// The requests in a .nettrace file or pipe, and what to say when it lacks the events for them.
#pragma once

#include "model/request.h"
#include "model/trace_info.h"
#include "model/tracing_report.h"
#include "queries/sources/input.h"

namespace longpole {

struct NettraceRequests {
  TraceExtent extent;
  RequestCatalog catalog;
  TracingReport tracing;
};

// Throws Error if it holds no complete request.
NettraceRequests read_nettrace_requests(Input& input, StackTable& stacks, RequestSink& sink,
                                        std::size_t max_steps);

}  // namespace longpole
