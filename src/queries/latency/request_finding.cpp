#include "queries/latency/request_finding.h"

#include <filesystem>
#include <utility>
#include <vector>

#include "analysis/latency/recorded_time.h"
#include "analysis/latency/request_pool.h"
#include "base/text.h"
#include "queries/latency/nettrace_requests.h"
#include "queries/sources/go_trace_capture.h"
#include "recording/replicas.h"
#include "runtimes/dotnet/requests/request_tracer.h"

namespace longpole {
namespace {

Runtime runtime_of(const Input& input) {
  return input.format() == Format::nettrace ? Runtime::dotnet : Runtime::go;
}

FoundRequests find_in(Input& input, const go::TracerOptions& options, StackTable& stacks, RequestSink& sink) {
  FoundRequests found{input.name(), runtime_of(input)};
  if (found.runtime == Runtime::go) {
    found.extent =
        read_go_trace(input, *go::trace_requests(options, stacks, sink, found.catalog, input.warnings()));
    return found;
  }
  if (options.handler) {
    throw UsageError("--handler is for Go services", "Leave it out: .NET's requests come from ASP.NET Core.");
  }
  if (options.mode == go::RequestMode::tasks) {
    throw UsageError("a .NET service has no trace tasks",
                     "Leave out --requests: its requests come from ASP.NET Core.");
  }
  // The same part of its usual history as Go's would be.
  const std::size_t max_steps =
      dotnet::RequestTracer::kStepsToExplain * options.max_spans / go::TracerOptions{}.max_spans;
  NettraceRequests requests = read_nettrace_requests(input, stacks, sink, max_steps);
  return {input.name(), Runtime::dotnet, requests.extent, std::move(requests.catalog),
          std::move(requests.tracing)};
}

struct NoSink final : RequestSink {
  bool offer(const Request& /*request*/) override { return false; }
  void take(const Request& /*request*/, const Path& /*path*/,
            std::vector<Annotation> /*annotations*/) override {}
};

// A recorder's folder may have .NET snapshots that can explain their requests, and others that only time
// them. One of those in the pool would cost the rest their causes.
std::vector<std::string> worth_pooling(std::span<const std::string> files, const CaptureContext& context) {
  std::vector<std::string> kept;
  std::vector<std::string> only_timed;
  bool has_explained = false;
  for (const std::string& file : files) {
    std::optional<bool> can_explain;
    try {
      Warnings unheeded;
      std::error_code ignored;
      if (std::filesystem::is_regular_file(file, ignored)) {
        StackTable stacks;
        NoSink sink;
        Input input({file}, {context.stop, unheeded});
        if (input.format() == Format::nettrace)
          can_explain = find_in(input, {}, stacks, sink).tracing.can_explain;
      }
    } catch (const Error&) {
      // Pooling it will say why.
    }
    has_explained |= can_explain.value_or(false);
    (can_explain.value_or(true) ? kept : only_timed).push_back(file);
  }
  if (!has_explained) return {files.begin(), files.end()};
  for (const std::string& file : only_timed)
    context.warnings.add(Warning::file_skipped, file + " lacks the events that explain requests");
  return kept;
}

class Pooling {
 public:
  Pooling(RequestSink& sink, const CaptureContext& context)
      : context_(context), pool_(sink, context.warnings) {}

  void add(const std::string& file, ReplicaId replica, const go::TracerOptions& options, StackTable& stacks) {
    pool_.set_replica(replica);
    FoundRequests one;
    try {
      Input input({file}, context_);
      const Format format = input.format();
      const bool is_trace = format == Format::go_trace || format == Format::nettrace;
      if (is_trace && !all_.pooled_files.empty() && runtime_of(input) != all_.runtime) {
        throw UsageError("the files mix Go and .NET", "Give the recordings of one service at a time.");
      }
      one = find_in(input, options, stacks, pool_);
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      context_.warnings.add(Warning::file_skipped, error.what());
      pool_.end_recording({});
      return;
    }
    all_.runtime = one.runtime;
    const Nanos shift = recorded_.begin_recording(one.extent.start);
    recorded_.cover(shift, shift + one.extent.duration);
    all_.extent.cpu_samples += one.extent.cpu_samples;

    all_.tracing.can_explain &= one.tracing.can_explain;
    all_.pooled_files[pool_.end_recording(one.catalog)] = file;
  }

  FoundRequests finish() {
    if (all_.pooled_files.empty()) {
      throw Error("none of the files is a trace with requests",
                  "Give Go traces or .nettrace files, or a folder of them.");
    }
    all_.name = counted(all_.pooled_files.size(), "file");
    all_.catalog = pool_.catalog();
    all_.extent.duration = recorded_.total();
    all_.extent.gaps = recorded_.gaps();
    return std::move(all_);
  }

 private:
  const CaptureContext& context_;
  RequestPool pool_;
  RecordedTime recorded_;
  FoundRequests all_;
};

}  // namespace

RequestSource requests_in(Input& input) {
  return [&input](const go::TracerOptions& options, StackTable& stacks, RequestSink& sink) {
    return find_in(input, options, stacks, sink);
  };
}

RequestSource requests_in(std::span<const std::string> files, const CaptureContext& context) {
  return [files, context](const go::TracerOptions& options, StackTable& stacks, RequestSink& sink) {
    Pooling pooling(sink, context);
    const std::vector<std::string> pooled = worth_pooling(files, context);
    Replicas replicas = find_replicas(pooled);
    for (std::size_t index = 0; index < pooled.size(); ++index) {
      pooling.add(pooled[index], replicas.of_file[index], options, stacks);
      if (context.warnings.has(Warning::interrupted)) break;
    }
    FoundRequests found = pooling.finish();
    found.replicas = std::move(replicas);
    return found;
  };
}

}  // namespace longpole
