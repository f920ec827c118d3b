#include "runtimes/dotnet/live/target.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "recording/host_file.h"
#include "runtimes/dotnet/dotnet_runtime.h"
#include "runtimes/dotnet/live/heap_layout.h"
#include "runtimes/dotnet/live/memory_watch.h"
#include "runtimes/dotnet/live/profile_capture.h"
#include "runtimes/dotnet/live/recorder/recorder_connection.h"
#include "runtimes/dotnet/live/requests/request_capture.h"
#include "runtimes/dotnet/live/sessions/socket_transport.h"
#include "runtimes/host_watch.h"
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
    return std::make_unique<Input>(record_requests(options, context), context.warnings);
  }

  [[nodiscard]] bool has_to_settle() const override { return true; }

  Recording record_requests(const RequestOptions& options, const CaptureContext& context) override {
    if (options.mode == RequestMode::tasks || source_.without_cpu_profiler) {
      throw UsageError("--requests tasks and --no-cpu-profile are for Go services",
                       "Use --max-overhead to make tracing cheaper.");
    }
    return record_watched({options.handler}, context);
  }

  Recording record_profile(std::string_view type, const CaptureContext& context) override {
    const std::optional<ProfileType> derived = type.empty() ? ProfileType::cpu : profile_type_named(type);
    if (derived == ProfileType::cpu || derived == ProfileType::wall)
      return record_samples(*transport(), SampledThing::threads, source_, context);
    if (derived == ProfileType::alloc_space || derived == ProfileType::gc_triggers)
      return record_samples(*transport(), SampledThing::allocations, source_, context);
    if (derived == ProfileType::critical_path) return record_watched({.with_profiles = true}, context);
    throw Error(fmt::format("a .NET process has no profile of the type {}", shell_word(type)),
                "Give --type one of: cpu, wall, critical-path, alloc_space, gc-triggers");
  }

  MemoryOrigin watch_memory(MemoryQuery query, StackTable& stacks, MemorySinks sinks,
                            const CaptureContext& context) override {
    const std::unique_ptr<Transport> connection = transport();
    return watch_process_memory(*connection, source_.duration.value_or(kDefaultDuration), source_.save, query,
                                stacks, sinks, process_to_measure(*this, source_.host, context.warnings),
                                context);
  }

  MemoryGauge memory_gauge(const std::optional<Process>& process) override {
    return memory_gauge_of(process);
  }

  std::optional<Process> local_process(Warnings& warnings) override {
    std::optional<Process> process = socket().listener();
    if (!process) warnings.add(Warning::host_unseen);
    return process;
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

  [[nodiscard]] DiagnosticsSocket socket() const {
    return source_.source.starts_with('/') ? DiagnosticsSocket(source_.source) : DiagnosticsSocket(pid());
  }

  [[nodiscard]] std::unique_ptr<Transport> transport() const {
    return std::make_unique<SocketTransport>(socket());
  }

  Recording record_watched(CaptureAim aim, const CaptureContext& context) {
    const std::shared_ptr<HostMonitor> monitor = watch_host(*this, source_.host, context.warnings);
    if (monitor) aim.is_throttled = [&] { return monitor->throttled() > 0; };
    Recording recording = dotnet::record_requests(*transport(), aim, source_, context);
    if (monitor) recording.host = feed_of(monitor->evidence(-kForever));
    save_evidence(recording.lasting_file, recording.host, {}, context.warnings);
    return recording;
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
