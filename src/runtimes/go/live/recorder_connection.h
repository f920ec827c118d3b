// The recorder's connection to a Go service.
#pragma once

#include <memory>

#include "runtimes/connection.h"
#include "runtimes/go/live/capture_windows.h"
#include "runtimes/go/live/endpoint.h"

namespace longpole::go {

// What one connection leaves for the next.
struct Continuity {
  CaptureWindows windows;
  // Go's generation numbers continue from one capture to the next, and start at 1 again after a restart.
  std::uint64_t last_generation = 0;
  Nanos cut_after = 0;
};

// `endpoint` and `continuity` must outlive the connection.
std::unique_ptr<Connection> connect_recorder(const PprofEndpoint& endpoint, Continuity& continuity,
                                             const ConnectionContext& context);

}  // namespace longpole::go
