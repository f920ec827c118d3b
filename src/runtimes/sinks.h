// What one reading of a trace feeds, and what it returns.
#pragma once

#include <functional>
#include <optional>

#include "base/answer_or.h"
#include "base/warnings.h"
#include "model/activity.h"
#include "model/memory.h"
#include "model/memory_query.h"
#include "model/request.h"
#include "model/request_options.h"
#include "model/trace_extent.h"
#include "model/tracing_report.h"

namespace longpole {

// Any combination of these sinks is fed from one decoding of the trace.
struct Sinks {
  template <class Sink>
  struct Slot {
    Sink& sink;
    StackTable& stacks;
    Warnings& warnings;  // About this sink's answer. Warnings about the recording go to the Input.
  };

  std::optional<Slot<RequestSink>> requests;
  RequestOptions request_options;
  std::optional<Slot<MemorySink>> memory;
  MemoryQuery memory_query;
  std::optional<Slot<ActivitySink>> activity;
  // If the trace is made of generations, this is called as each begins, before the sinks get any of it.
  std::function<void(Nanos)> on_generation;
};

// Each part after the extent is filled in if its sink was given.
struct Reading {
  TraceExtent extent;

  RequestCatalog catalog;
  TracingReport tracing;
  std::optional<NoAnswer> no_requests;  // Set if the trace can give no requests, even pooled with others.

  MemoryOrigin memory_origin;

  Nanos activity_time = 0;  // How much of the trace's time the activities cover.
};

}  // namespace longpole
