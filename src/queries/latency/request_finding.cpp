#include "queries/latency/request_finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "recording/replicas.h"

namespace longpole {
namespace {

struct NoSink final : RequestSink {
  bool offer(const Request& /*request*/) override { return false; }
  void take(const Request& /*request*/, const Path& /*path*/,
            std::vector<Annotation> /*annotations*/) override {}
};

// Returns nothing if the runtime's traces can always explain their requests. It does the same if the file
// gives no request, which pooling will report.
std::optional<bool> can_explain_requests(const std::string& file, const StopFlag& stop) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return std::nullopt;
  try {
    Warnings told_when_pooled;
    InputFile input({file}, {stop, told_when_pooled});
    if (input.runtime() == nullptr || !input.runtime()->traits().may_only_time_requests) return std::nullopt;
    StackTable stacks;
    NoSink sink;
    const Reading reading = input.runtime()->read(input, {.requests = {{sink, stacks, told_when_pooled}}});
    return reading.no_requests ? std::nullopt : std::optional(reading.tracing.can_explain);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// A recorder's folder may have snapshots that can explain their requests, and others that only time them.
std::vector<std::string> worth_pooling(const std::vector<std::string>& files, const CaptureContext& context) {
  std::vector<std::string> only_timed;
  bool has_explained = false;
  for (const std::string& file : files) {
    const std::optional<bool> can_explain = can_explain_requests(file, context.stop);
    has_explained |= can_explain.value_or(false);
    if (!can_explain.value_or(true)) only_timed.push_back(file);
  }
  return has_explained ? without_only_timed(files, only_timed, context.warnings) : files;
}

}  // namespace

AnswerOr<FoundRequests> requests_of(const std::string& name, const Runtime& runtime, Reading reading) {
  if (reading.no_requests) return std::move(*reading.no_requests);
  return FoundRequests{name, &runtime, reading.extent, std::move(reading.catalog),
                       std::move(reading.tracing)};
}

RequestPooling::RequestPooling(std::span<const std::string> files, RequestSink& sink, Warnings& warnings)
    : files_(files), warnings_(warnings), pool_(sink, warnings), all_{.replicas = find_replicas(files)} {}

RequestSink& RequestPooling::begin_file(std::size_t index) {
  current_ = index;
  pool_.set_replica(all_.replicas.of_file[index]);
  return pool_;
}

void RequestPooling::check_runtime(const Runtime& runtime) const {
  if (all_.runtime != nullptr && all_.runtime != &runtime) throw mixed_runtimes(*all_.runtime, runtime);
}

void RequestPooling::end_file(const Runtime& runtime, const Reading& reading) {
  if (reading.no_requests) return skip_file(reading.no_requests->cause);
  all_.runtime = &runtime;
  const Nanos shift = recorded_.begin_recording(reading.extent.start);
  recorded_.cover(shift, shift + reading.extent.duration);
  all_.extent.bytes += reading.extent.bytes;
  all_.extent.cpu_samples += reading.extent.cpu_samples;
  all_.tracing.can_explain &= reading.tracing.can_explain;
  all_.pooled_files[pool_.end_recording(reading.catalog)] = files_[current_];
}

void RequestPooling::skip_file(const std::string& why) {
  warnings_.add(Warning::file_skipped, why);
  pool_.end_recording({});
}

AnswerOr<FoundRequests> RequestPooling::finish() {
  if (all_.pooled_files.empty())
    return NoAnswer{"none of the files is a trace with requests",
                    "Give Go traces or .nettrace files, or a folder of them."};
  all_.name = counted(all_.pooled_files.size(), "file");
  all_.catalog = pool_.catalog();
  all_.extent.duration = recorded_.total();
  all_.extent.gaps = recorded_.gaps();
  return std::move(all_);
}

std::vector<std::string> without_only_timed(std::vector<std::string> files,
                                            std::span<const std::string> only_timed, Warnings& warnings) {
  for (const std::string& file : only_timed) {
    std::erase(files, file);
    warnings.add(Warning::file_skipped, file + " lacks the events that explain requests");
  }
  return files;
}

RequestSource requests_in(const Runtime& runtime, Input& input) {
  return [&runtime, &input](const RequestOptions& options, StackTable& stacks, RequestSink& sink) {
    return requests_of(
        input.name(), runtime,
        runtime.read(input, {.requests = {{sink, stacks, input.warnings()}}, .request_options = options}));
  };
}

RequestSource requests_in_all(std::vector<std::string> files, const CaptureContext& context) {
  return [files = std::move(files), context](const RequestOptions& options, StackTable& stacks,
                                             RequestSink& sink) {
    RequestPooling pooling(files, sink, context.warnings);
    for (std::size_t index = 0; index < files.size(); ++index) {
      if (index > 0 && context.stop.raised()) {
        context.warnings.add_once(Warning::interrupted);
        break;
      }
      RequestSink& pool = pooling.begin_file(index);
      try {
        InputFile input({files[index]}, context);
        const Runtime& runtime = input.runtime_of_trace();
        pooling.check_runtime(runtime);
        pooling.end_file(runtime, runtime.read(input, {.requests = {{pool, stacks, context.warnings}},
                                                       .request_options = options}));
      } catch (const UsageError&) {
        throw;
      } catch (const Error& error) {
        pooling.skip_file(error.what());
      }
    }
    return pooling.finish();
  };
}

RequestSource requests_in(std::vector<std::string> files, const CaptureContext& context) {
  return [files = std::move(files), context](const RequestOptions& options, StackTable& stacks,
                                             RequestSink& sink) {
    return requests_in_all(worth_pooling(files, context), context)(options, stacks, sink);
  };
}

RequestSource requests_in(const Recordings& recordings, Warnings& warnings) {
  if (recordings.all().size() > 1) return requests_in(recordings.paths(), {kNeverStop, warnings});
  return [&recordings, &warnings](const RequestOptions& options, StackTable& stacks, RequestSink& sink) {
    InputFile input(recordings.all().front(), warnings);
    return requests_in(input.runtime_of_trace(), input)(options, stacks, sink);
  };
}

}  // namespace longpole
