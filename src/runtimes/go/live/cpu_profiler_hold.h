// Keeps a Go service's CPU profiler on while this object lives, because only then does the trace hold CPU
// samples. The profile itself is discarded.
#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "base/stop_flag.h"
#include "base/warnings.h"
#include "runtimes/go/live/endpoint.h"

namespace longpole::go {

class CpuProfilerHold {
 public:
  // `longest` is a capture length that the server is known to allow.
  CpuProfilerHold(const PprofEndpoint& endpoint, Nanos longest, const StopFlag& stop);
  CpuProfilerHold(const CpuProfilerHold&) = delete;
  CpuProfilerHold& operator=(const CpuProfilerHold&) = delete;
  ~CpuProfilerHold();

  // Adds a warning if the service has refused the profiler since the last call.
  void report(Warnings& warnings);

 private:
  void hold(const PprofEndpoint& endpoint, Nanos length);

  StopFlag done_;
  std::mutex mutex_;
  std::string refusal_;
  std::thread thread_;
};

}  // namespace longpole::go
