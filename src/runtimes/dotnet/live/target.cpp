#include "runtimes/dotnet/live/target.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "runtimes/dotnet/dotnet_runtime.h"
#include "runtimes/dotnet/live/memory_watch.h"
#include "runtimes/dotnet/live/profile_capture.h"
#include "runtimes/dotnet/live/recorder/recorder_connection.h"
#include "runtimes/dotnet/live/requests/request_capture.h"
#include "runtimes/dotnet/live/sessions/socket_transport.h"
#include "runtimes/registry.h"
#include "runtimes/source_options.h"

namespace longpole::dotnet {
namespace {

class DotnetTarget final : public Target {
 public:
  DotnetTarget(std::optional<ProcessId> pid, SourceOptions source)
      : source_(std::move(source)), pid_(pid), process_(pid ? find_process(*pid) : std::nullopt) {}

  [[nodiscard]] const Runtime& runtime() const override { return dotnet::runtime(); }
  [[nodiscard]] std::string name() const override { return "process " + source_.source; }
  [[nodiscard]] std::string label() const override { return pid_ ? "pid " + source_.source : source_.source; }
  [[nodiscard]] bool is_url() const override { return false; }
  [[nodiscard]] std::optional<Nanos> duration() const override { return source_.duration; }

  std::unique_ptr<Input> trace_requests(const RequestOptions& options,
                                        const CaptureContext& context) override {
    if (options.mode == RequestMode::tasks || source_.without_cpu_profiler) {
      throw UsageError("--requests tasks and --no-cpu-profile are for Go services",
                       "Use --max-overhead to make tracing cheaper.");
    }
    return std::make_unique<Input>(record_requests(*transport(), {options.handler}, source_, context),
                                   context.warnings);
  }

  Recording record_profile(std::string_view type, const CaptureContext& context) override {
    const std::optional<ProfileType> derived = type.empty() ? ProfileType::cpu : profile_type_named(type);
    if (derived == ProfileType::cpu || derived == ProfileType::wall)
      return record_samples(*transport(), SampledThing::threads, source_, context);
    if (derived == ProfileType::alloc_space || derived == ProfileType::gc_triggers)
      return record_samples(*transport(), SampledThing::allocations, source_, context);
    if (derived == ProfileType::critical_path)
      return record_requests(*transport(), {.with_profiles = true}, source_, context);
    throw Error(fmt::format("a .NET process has no profile of the type {}", shell_word(type)),
                "Give --type one of: cpu, wall, critical-path, alloc_space, gc-triggers");
  }

  MemoryOrigin watch_memory(MemoryQuery query, StackTable& stacks, MemorySinks sinks,
                            const CaptureContext& context) override {
    return watch_process_memory(*transport(), source_.duration.value_or(kDefaultDuration), source_.save,
                                query, stacks, sinks, context);
  }

  std::unique_ptr<Connection> connect(const ConnectionContext& context) override {
    if (context.requests.mode == RequestMode::tasks)
      throw Error("a .NET service has no trace tasks",
                  "Leave out --requests: its requests come from ASP.NET Core.");
    return connect_recorder(transport(), context);
  }

  [[nodiscard]] bool is_gone_for_good() const override {
    return pid_ && (!process_ || process_->has_exited());
  }

 private:
  [[nodiscard]] ProcessId pid() const { return pid_ ? *pid_ : service_called(source_.source).pid; }

  [[nodiscard]] std::unique_ptr<Transport> transport() const {
    return std::make_unique<SocketTransport>(
        source_.source.starts_with('/') ? DiagnosticsSocket(source_.source) : DiagnosticsSocket(pid()));
  }

  SourceOptions source_;
  std::optional<ProcessId> pid_;
  std::optional<Process> process_;
};

}  // namespace

std::unique_ptr<Target> make_target(std::optional<ProcessId> pid, const SourceOptions& source) {
  return std::make_unique<DotnetTarget>(pid, source);
}

}  // namespace longpole::dotnet
