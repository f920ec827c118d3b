// All that the rest of longpole may ask of a runtime. docs/architecture.md shows how to add one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "formats/file_format.h"
#include "formats/pprof/profile.h"
#include "host/process.h"
#include "model/listed_event.h"
#include "model/runtime_traits.h"
#include "model/trace_info.h"
#include "recording/input.h"
#include "recording/profiles/profile_stacks.h"
#include "runtimes/sinks.h"
#include "runtimes/target.h"

namespace longpole {

class Runtime {
 public:
  explicit Runtime(const RuntimeTraits& traits) noexcept : traits_(traits) {}
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  virtual ~Runtime() = default;

  [[nodiscard]] const RuntimeTraits& traits() const { return traits_; }

  // These two are enough for latency, memory, profile, diff, report and export.

  // Nothing if these first bytes are not from one of this runtime's traces.
  [[nodiscard]] virtual std::optional<FileType> recognize(Bytes start) const = 0;
  // Reads the trace to its end, and calls Input::keep(). Throws Error if none of it can be read, and
  // UsageError for an option that this runtime does not have.
  virtual Reading read(Input& input, const Sinks& sinks) const = 0;

  // The rest have defaults, which say that the runtime lacks the feature or give a plainer message.

  // For `info` and `events`. Both throw Error.
  virtual TraceInfo summarize(Input& input) const;
  virtual void list_events(Input& input, const EventFilter& filter, StackTable& stacks,
                           const std::function<void(const ListedEvent&)>& on_event) const;

  // Say why a readable trace called `name` had no complete request, or no time of that profile type.
  [[nodiscard]] virtual NoAnswer explain_no_requests(const std::string& name, Nanos duration,
                                                     const RequestCatalog& catalog,
                                                     const RequestOptions& options) const;
  [[nodiscard]] virtual NoAnswer explain_no_activity(const std::string& name, ProfileType type) const;

  // For a frame in a watch log, which keeps only names.
  [[nodiscard]] virtual Owner guess_owner(std::string_view function, std::string_view file) const;
  // Whether its functions show that a pprof profile is of this runtime.
  [[nodiscard]] virtual bool claims_profile(const pprof::Profile& /*profile*/) const { return false; }
  // The result lasts as long as the profile does.
  [[nodiscard]] virtual ProfiledRuntime describe_profile(const pprof::Profile& profile) const;
  // Nothing unless the profile is of this runtime's goroutines.
  [[nodiscard]] virtual std::optional<GoroutineDump> goroutines_in(const pprof::Profile& /*profile*/) const {
    return std::nullopt;
  }
  // For a file that it has recognised as Format::heap_graph. Throws Error.
  virtual HeapGraph read_heap_graph(Input& /*input*/) const { return {}; }
  // Removes secrets from a trace that another tool wrote, as it is saved. Null if its traces hold none.
  [[nodiscard]] virtual std::unique_ptr<CopyFilter> secret_filter(
      const std::function<void(Bytes)>& /*output*/) const {
    return nullptr;
  }

  // Each gives null if the source is not of its form, and touches no service. They throw UsageError.
  [[nodiscard]] virtual std::unique_ptr<Target> target_at_address(const SourceOptions& /*source*/) const {
    return nullptr;
  }
  // For the path of a socket, or of a folder that has one.
  [[nodiscard]] virtual std::unique_ptr<Target> target_at_socket(const SourceOptions& /*source*/) const {
    return nullptr;
  }
  // For a process that is given by its id, or else by its name.
  [[nodiscard]] virtual std::unique_ptr<Target> target_of_process(std::optional<ProcessId> /*pid*/,
                                                                  const SourceOptions& /*source*/) const {
    return nullptr;
  }
  // The runtime's version, read from a process's files. Nothing if the process is not of this runtime, and an
  // empty string if the version cannot be found.
  [[nodiscard]] virtual std::optional<std::string> version_of(const Process& /*process*/) const {
    return std::nullopt;
  }

 private:
  const RuntimeTraits& traits_;
};

}  // namespace longpole
