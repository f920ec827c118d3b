#include "runtimes/dotnet/dotnet_runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.h"
#include "runtimes/dotnet/events/event_lister.h"
#include "runtimes/dotnet/events/summarizer.h"
#include "runtimes/dotnet/events/trace_summary.h"
#include "runtimes/dotnet/heap/gcdump.h"
#include "runtimes/dotnet/live/process_version.h"
#include "runtimes/dotnet/live/sessions/diagnostics_socket.h"
#include "runtimes/dotnet/live/target.h"
#include "runtimes/dotnet/named_file.h"
#include "runtimes/dotnet/symbols/code_owner.h"
#include "runtimes/dotnet/trace_reading.h"
#include "runtimes/dotnet/traits.h"
#include "runtimes/dotnet/wire/secret_eraser.h"
#include "runtimes/dotnet/wire/trace_header.h"

namespace longpole::dotnet {
namespace {

// A trace holds its process's command line, and may hold SQL with literals.
class SecretFilter final : public CopyFilter {
 public:
  explicit SecretFilter(std::function<void(Bytes)> output) : eraser_(std::move(output)) {}

  void feed(Bytes chunk) override { eraser_.feed(chunk); }
  void finish() override { eraser_.finish(); }

 private:
  nettrace::SecretEraser eraser_;
};

class DotnetRuntime final : public Runtime {
 public:
  DotnetRuntime() : Runtime(kTraits) {}

  [[nodiscard]] std::optional<FileType> recognize(Bytes start) const override {
    if (as_text(start).starts_with(nettrace::kMagic))
      return FileType{Format::trace, "a .NET trace, which this command does not read"};
    if (is_gcdump(start))
      return FileType{Format::heap_graph, "a .gcdump, which has a heap's objects and no events",
                      "Give it to `longpole memory`, alone or after an earlier one."};
    if (!contains(as_text(start).substr(0, 32), nettrace::kSerializer)) return std::nullopt;
    return FileType{Format::unreadable_trace,
                    "a .NET trace in the netperf format of .NET Core 2, which longpole does not read",
                    "Record it again, from .NET Core 3 or later."};
  }

  Reading read(Input& input, const Sinks& sinks) const override { return read_trace(input, sinks); }

  HeapGraph read_heap_graph(Input& input) const override {
    HeapGraph graph = read_gcdump(input);
    input.keep();
    return graph;
  }

  TraceInfo summarize(Input& input) const override {
    TraceCounts counts;
    nettrace::TypeTable types;
    Summarizer summarizer(counts);
    nettrace::Reader reader(types, summarizer, OnDamage::skip);
    counts.extent = read_whole(input, reader);
    counts.events_lost = reader.lost_events();
    warn_of_losses(counts.events_lost, input.warnings());
    return describe_trace(counts);
  }

  void list_events(Input& input, const EventFilter& filter, StackTable& stacks,
                   const std::function<void(const ListedEvent&)>& on_event) const override {
    if (filter.goroutine) throw UsageError("a .NET trace has no goroutines", "Pick a thread with --thread.");
    NamedFile file(input);
    StackNamer namer(file.code_for_pass(), stacks, input.warnings());
    namer.expect_no_rundown();
    EventLister lister(filter, namer, on_event);
    file.replay(std::array<EventPass*, 1>{&lister});
    warn_of_losses(file.lost_events(), input.warnings());
    if (stacks.find_function(kUnnamedFunction) != FunctionId::none)
      input.warnings().add(Warning::unnamed_frames, file.why_unnamed());
  }

  [[nodiscard]] NoAnswer explain_no_activity(const std::string& name, ProfileType type) const override {
    return {fmt::format("{} has no stack samples{} (Microsoft-DotNETCore-SampleProfiler events)", name,
                        type == ProfileType::cpu ? " of a running thread" : ""),
            "Record them with: longpole profile PID --save app.nettrace"};
  }

  [[nodiscard]] Owner guess_owner(std::string_view function, std::string_view /*file*/) const override {
    return dotnet::guess_owner(function);
  }

  [[nodiscard]] bool claims_profile(const pprof::Profile& profile) const override {
    return std::ranges::any_of(profile.functions,
                               [&](const auto& each) { return is_managed_name(profile.strings[each.name]); });
  }

  [[nodiscard]] ProfiledRuntime describe_profile(const pprof::Profile& /*profile*/) const override {
    return {kTraits, guess_owner_in_profile};
  }

  [[nodiscard]] std::unique_ptr<CopyFilter> secret_filter(
      const std::function<void(Bytes)>& output) const override {
    return std::make_unique<SecretFilter>(output);
  }

  [[nodiscard]] std::unique_ptr<Target> target_at_socket(const SourceOptions& source) const override {
    // A recorder may wait for the socket to appear.
    if (source.may_be_file ? !has_diagnostics_socket(source.source) : !source.source.starts_with('/'))
      return nullptr;
    SourceOptions absolute = source;
    absolute.source = std::filesystem::absolute(source.source);
    return make_target(std::nullopt, absolute);
  }

  [[nodiscard]] std::unique_ptr<Target> target_of_process(std::optional<ProcessId> pid,
                                                          const SourceOptions& source) const override {
    return make_target(pid, source);
  }

  [[nodiscard]] std::optional<std::string> version_of(const Process& process) const override {
    return process_version(process);
  }
};

}  // namespace

const Runtime& runtime() {
  static const DotnetRuntime instance;
  return instance;
}

}  // namespace longpole::dotnet
