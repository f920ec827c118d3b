// A running service, across its restarts.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/answer_or.h"
#include "host/memory/memory_monitor.h"
#include "host/process.h"
#include "model/heap_profile.h"
#include "model/memory_query.h"
#include "model/request_options.h"
#include "recording/input.h"
#include "runtimes/connection.h"
#include "runtimes/source_options.h"

namespace longpole {

class Runtime;

// For a runtime that keeps a heap profile of its own, which costs a service next to nothing.
class HeapProfiler {
 public:
  HeapProfiler() = default;
  HeapProfiler(const HeapProfiler&) = delete;
  HeapProfiler& operator=(const HeapProfiler&) = delete;
  virtual ~HeapProfiler() = default;

  // Throws Error.
  virtual HeapObservation observe(MemoryQuery query, StackTable& stacks, const CaptureContext& context) = 0;
  // Runs `trace`, and says what the heap gained meanwhile. Only `trace` throws.
  virtual AnswerOr<HeapObservation> observe_around(const std::function<void()>& trace, StackTable& stacks,
                                                   const CaptureContext& context) = 0;
};

// The calls that touch the service throw Error, and every exit path from them stops our tracing. Any
// UsageError is thrown before the service is touched.
class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  [[nodiscard]] virtual const Runtime& runtime() const = 0;
  // For messages, without any secret in its address: "process 42".
  [[nodiscard]] virtual std::string name() const = 0;
  // The same in the recorder's file names and metrics: "pid 42".
  [[nodiscard]] virtual std::string label() const { return name(); }
  // For a follow-up command. Empty unless it was given by its process id.
  [[nodiscard]] std::string pid_text() const { return label().starts_with("pid ") ? label().substr(4) : ""; }
  [[nodiscard]] virtual bool is_url() const = 0;
  // How long to read it, if the user said.
  [[nodiscard]] virtual std::optional<Nanos> duration() const = 0;

  // A trace that can explain the service's requests. It is either streamed or recorded first.
  virtual std::unique_ptr<Input> trace_requests(const RequestOptions& options,
                                                const CaptureContext& context) = 0;
  // The same, always recorded first.
  virtual Recording record_requests(const RequestOptions& options, const CaptureContext& context) = 0;
  // Whether starting to trace its requests takes a while, and slows some of them.
  [[nodiscard]] virtual bool has_to_settle() const { return false; }
  // Records the least that a profile of this type needs. An empty type means the usual one.
  virtual Recording record_profile(std::string_view type, const CaptureContext& context) = 0;
  // A prompt sink needs a trace that can be read as it is written.
  virtual MemoryOrigin watch_memory(MemoryQuery query, StackTable& stacks, MemorySinks sinks,
                                    const CaptureContext& context) = 0;
  // Null unless its runtime has_own_profiler.
  virtual std::unique_ptr<HeapProfiler> heap_profiler(Warnings& /*warnings*/) { return nullptr; }

  // The process behind it. If it seems to run on this machine and cannot be seen, a warning says so.
  virtual std::optional<Process> local_process(Warnings& /*warnings*/) { return std::nullopt; }

  // What the runtime can add to the kernel's figures for its memory.
  virtual MemoryGauge memory_gauge(const std::optional<Process>& /*process*/) { return {}; }

  // For the recorder.
  virtual std::unique_ptr<Connection> connect(const ConnectionContext& context) = 0;
  // True if the target was given by a process id, and that process has exited.
  [[nodiscard]] virtual bool is_gone_for_good() const { return false; }
  // Whether this failure to connect shows that the service is still running.
  [[nodiscard]] virtual bool is_only_busy(const Error& /*failure*/) const { return false; }
};

}  // namespace longpole
