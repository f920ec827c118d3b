#include "runtimes/go/live/target.h"

#include <fmt/format.h>

#include "base/text.h"
#include "model/memory_fanout.h"
#include "recording/host_file.h"
#include "runtimes/go/go_runtime.h"
#include "runtimes/go/live/answers.h"
#include "runtimes/go/live/heap_profiler.h"
#include "runtimes/go/live/local_endpoint.h"
#include "runtimes/go/live/memory_gauge.h"
#include "runtimes/go/live/profile_pages.h"
#include "runtimes/go/live/recorder_connection.h"
#include "runtimes/go/live/renewed_trace.h"
#include "runtimes/go/trace_input.h"
#include "runtimes/go/traits.h"
#include "runtimes/go/wire/header.h"
#include "runtimes/host_watch.h"
#include "runtimes/process_relay.h"
#include "runtimes/registry.h"

namespace longpole::go {
namespace {

// The CPU time that a service spends per byte of its trace, as bench/go-tracing-cost.sh measures it.
constexpr double kTargetNanosPerByte = 54;

class GoTarget final : public Target {
 public:
  GoTarget(PprofEndpoint endpoint, SourceOptions source)
      : endpoint_(std::move(endpoint)), source_(std::move(source)) {
    if (source_.duration) endpoint_.duration = source_.duration;
  }

  // For a process, which is given by its id or else by its name. Its address is looked up at each use.
  GoTarget(std::optional<ProcessId> pid, SourceOptions source)
      : endpoint_{.duration = source.duration},
        source_(std::move(source)),
        is_url_(false),
        process_(pid ? find_process(*pid) : std::nullopt) {}

  [[nodiscard]] const Runtime& runtime() const override { return go::runtime(); }
  [[nodiscard]] std::string name() const override {
    return is_url_ ? endpoint_.base.authority() : "process " + source_.source;
  }
  [[nodiscard]] std::string label() const override {
    if (is_url_) return name();
    return process_ ? "pid " + source_.source : source_.source;
  }
  [[nodiscard]] bool is_url() const override { return is_url_; }
  [[nodiscard]] std::optional<Nanos> duration() const override { return endpoint_.duration; }

  std::unique_ptr<Input> trace_requests(const RequestOptions& /*options*/,
                                        const CaptureContext& context) override {
    locate();
    return open_watched_trace(!source_.without_cpu_profiler, context);
  }

  Recording record_requests(const RequestOptions& options, const CaptureContext& context) override {
    return read_to_recording(*trace_requests(options, context));
  }

  Recording record_profile(std::string_view type, const CaptureContext& context) override {
    locate();
    if (const std::optional<PageRequest> request = page_for_profile(endpoint_, type))
      return record_profile_page(endpoint_, *request, source_.save, context);
    const std::optional<ProfileType> derived = type.empty() ? ProfileType::cpu : profile_type_named(type);
    if (!derived || derived == ProfileType::alloc_space) {
      throw Error(fmt::format("a Go service has no profile of the type {}", shell_word(type)),
                  fmt::format("Give --type one of: {}\nOr, from its trace: wall, sync, net, syscall, sched, "
                              "critical-path, gc-triggers",
                              fmt::join(served_profile_types(), ", ")));
    }
    return read_to_recording(
        derived == ProfileType::critical_path
            ? *open_watched_trace(true, context)
            : *open_trace({.with_cpu_profiler = counts_in(*derived, Kind::running)}, context));
  }

  MemoryOrigin watch_memory(MemoryQuery /*query*/, StackTable& stacks, MemorySinks sinks,
                            const CaptureContext& context) override {
    locate();
    const std::optional<Process> process = process_to_measure(*this, source_.host, context.warnings);
    MemoryFanout all;
    all.add(sinks.patient);
    if (sinks.prompt != nullptr) all.add(*sinks.prompt);
    const std::unique_ptr<Input> input =
        open_trace({.streaming_command = sinks.prompt != nullptr ? "watch" : ""}, context);
    ProcessRelay relay(process, memory_gauge(process), sinks);
    all.add(relay);
    const Reading reading = runtime().read(*input, {.memory = {{all, stacks, context.warnings}}});
    relay.stop();
    save_evidence(reading.memory_origin.file, {}, relay.finish(), context.warnings);

    MemoryOrigin origin = reading.memory_origin;
    const double bytes_per_nano = static_cast<double>(reading.extent.bytes) /
                                  static_cast<double>(std::max<Nanos>(reading.extent.duration, 1));
    origin.cpu_share = kTargetNanosPerByte * bytes_per_nano;
    origin.method = fmt::format(
        "The execution trace was on, at {:.2g} MB/s, which costs the service about {:.1f}% of a core.",
        1000 * bytes_per_nano, 100 * *origin.cpu_share);
    return origin;
  }

  std::unique_ptr<HeapProfiler> heap_profiler(Warnings& warnings) override {
    locate();
    return make_heap_profiler(endpoint_, process_to_measure(*this, source_.host, warnings), source_.save);
  }

  MemoryGauge memory_gauge(const std::optional<Process>& process) override {
    return memory_gauge_at(endpoint_, process);
  }

  std::optional<Process> local_process(Warnings& warnings) override {
    if (is_url_) return find_process_behind(endpoint_, warnings);
    return process_ ? *process_ : service_called(source_.source);
  }

  std::unique_ptr<Connection> connect(const ConnectionContext& context) override {
    locate();
    // A request is followed across one gap between captures, but not always across two.
    if (!continuity_) continuity_ = {CaptureWindows(std::max(kLongestCapture, context.longest_request))};
    return connect_recorder(endpoint_, *continuity_, context);
  }

  [[nodiscard]] bool is_gone_for_good() const override { return process_ && process_->has_exited(); }

  [[nodiscard]] bool is_only_busy(const Error& failure) const override {
    return dynamic_cast<const TracerBusy*>(&failure) != nullptr || (process_ && !is_gone_for_good());
  }

 private:
  [[nodiscard]] Recording read_to_recording(Input& input) const {
    const auto spool = std::make_shared<Spool>();
    input.copy_to(*spool);
    runtime().read(input, {});
    // Prefer the saved copy to the spool, since it ends at a whole generation.
    return {input.name(), input.file(), input.file().empty() ? spool : nullptr, input.host()};
  }

  void locate() {
    if (is_url_) return;
    if (is_gone_for_good())
      throw Error(name() + " has exited", "`longpole ps` lists the processes that run here.");
    endpoint_ = find_pprof_endpoint(process_ ? *process_ : service_called(source_.source), source_.http);
    endpoint_.duration = source_.duration;
  }

  std::unique_ptr<Input> open_watched_trace(bool with_cpu_profiler, const CaptureContext& context) {
    HostFeed host = live_feed(watch_host(*this, source_.host, context.warnings));
    std::unique_ptr<Input> input = open_trace({.with_cpu_profiler = with_cpu_profiler}, context);
    input->set_host(std::move(host));
    return input;
  }

  [[nodiscard]] std::unique_ptr<Input> open_trace(TraceRequest request, const CaptureContext& context) const {
    request.duration = endpoint_.duration.value_or(kDefaultDuration);
    request.is_legacy = go_trace::is_legacy;
    const auto open = [&]() -> std::unique_ptr<ByteSource> {
      if (!request.streaming_command.empty())
        return open_renewed_trace(endpoint_, request, context.stop, context.warnings);
      return std::make_unique<TraceStream>(endpoint_, request, context.stop, context.warnings);
    };
    auto input = std::make_unique<Input>(
        Input::Stream{name(), {source_.save, source_.cache_series, kTraits.trace_extension}, open}, context);
    if (const FileType type = type_of_answer(endpoint_, input->start()); type.format != Format::trace)
      input->refuse(type, kHowToGetATrace);
    return input;
  }

  PprofEndpoint endpoint_;
  SourceOptions source_;
  bool is_url_ = true;
  std::optional<Process> process_;
  std::optional<Continuity> continuity_;
};

}  // namespace

std::unique_ptr<Target> local_service(std::optional<ProcessId> pid, const SourceOptions& source) {
  return std::make_unique<GoTarget>(pid, source);
}

std::unique_ptr<Target> parse_service(const SourceOptions& source) {
  std::optional<PprofEndpoint> endpoint = parse_pprof_endpoint(source.source, source.http);
  return endpoint ? std::make_unique<GoTarget>(std::move(*endpoint), source) : nullptr;
}

}  // namespace longpole::go
