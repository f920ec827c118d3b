// Where an answer came from.
#pragma once

#include <string>

#include "model/memory.h"
#include "model/trace_info.h"
#include "model/tracing_report.h"

namespace longpole {

struct Provenance {
  std::string name;  // For a person: a file or a host.
  std::string file;  // For a follow-up command; empty if the bytes are gone.
  TraceExtent extent;
  std::string flags;  // What a follow-up command must repeat, each flag after a space.
  Runtime runtime = Runtime::go;
  TracingReport tracing;
};

}  // namespace longpole
