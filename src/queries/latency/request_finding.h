// Hands the requests of one input, or of several files pooled, to a sink.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "model/memory.h"
#include "model/trace_info.h"
#include "model/tracing_report.h"
#include "queries/sources/input.h"
#include "runtimes/go/requests/request_tracer.h"

namespace longpole {

struct FoundRequests {
  std::string name;  // For messages.
  Runtime runtime = Runtime::go;
  TraceExtent extent;
  RequestCatalog catalog;
  TracingReport tracing;
  std::map<std::uint32_t, std::string> pooled_files;  // By the tag in their requests' ids.
  Replicas replicas;
};

// Throws Error.
using RequestSource = std::function<FoundRequests(go::TracerOptions, StackTable&, RequestSink&)>;

RequestSource requests_in(Input& input);
// A file that gives no answer is left out with a warning.
RequestSource requests_in(std::span<const std::string> files, const CaptureContext& context);

}  // namespace longpole
