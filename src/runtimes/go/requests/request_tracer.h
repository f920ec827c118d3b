// The pass that finds a trace's requests and hands them, with their critical paths, to an analysis.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/pattern.h"
#include "base/warnings.h"
#include "model/request.h"
#include "model/request_options.h"
#include "model/stacks.h"
#include "runtimes/go/order/trace_pass.h"

namespace longpole::go {

struct TracerOptions {
  RequestMode mode = RequestMode::automatic;
  std::size_t max_spans = 2'500'000;  // 100 MB. Zero for a sink that never wants a path.
  // If given, the requests are the runs of the functions that match it, and the mode must be http.
  std::optional<Pattern> handler;
  bool is_prompt =
      false;  // Each generation's requests must reach the sink before the next generation begins.
  HostFeed host;
};

TracerOptions tracer_options(const RequestOptions& options);

// `catalog` is filled in when the pass finishes.
std::unique_ptr<TracePass> trace_requests(TracerOptions options, StackTable& stacks, RequestSink& sink,
                                          RequestCatalog& catalog, Warnings& warnings);

}  // namespace longpole::go
