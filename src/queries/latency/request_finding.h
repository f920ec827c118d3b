// Hands the requests of one trace, or of several pooled, to a sink.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/latency/downstream_report.h"
#include "analysis/latency/recorded_time.h"
#include "analysis/latency/request_pool.h"
#include "base/answer_or.h"
#include "model/replica.h"
#include "queries/sources/recordings.h"
#include "runtimes/runtime.h"

namespace longpole {

struct FoundRequests {
  std::string name;  // For messages.
  const Runtime* runtime = nullptr;
  TraceExtent extent;
  RequestCatalog catalog;
  TracingReport tracing;
  std::map<std::uint32_t, std::string> pooled_files;  // By the tag in their requests' ids.
  Replicas replicas;
  std::optional<DownstreamReport> downstream;
};

AnswerOr<FoundRequests> requests_of(const std::string& name, const Runtime& runtime, Reading reading);

// Feeds the requests of several files, one after another, to one sink.
class RequestPooling {
 public:
  RequestPooling(std::span<const std::string> files, RequestSink& sink, Warnings& warnings);

  // Returns the sink to read file number `index` into. Call end_file() or skip_file() afterwards.
  RequestSink& begin_file(std::size_t index);
  void end_file(const Runtime& runtime, const Reading& reading);
  void skip_file(const std::string& why);
  // Throws UsageError if a trace of this runtime cannot join those before it.
  void check_runtime(const Runtime& runtime) const;
  [[nodiscard]] const Replicas& replicas() const { return all_.replicas; }
  AnswerOr<FoundRequests> finish();

 private:
  std::span<const std::string> files_;
  Warnings& warnings_;
  RequestPool pool_;
  RecordedTime recorded_;
  FoundRequests all_;
  std::size_t current_ = 0;
};

// Removes the files in `only_timed` from `files`, with a warning. They can time their requests but not
// explain them, and one such file would stop the whole pool from naming causes.
std::vector<std::string> without_only_timed(std::vector<std::string> files,
                                            std::span<const std::string> only_timed, Warnings& warnings);

// Throws Error if nothing can be read.
using RequestSource =
    std::function<AnswerOr<FoundRequests>(const RequestOptions&, StackTable&, RequestSink&)>;

RequestSource requests_in(const Runtime& runtime, Input& input);
// A file that gives no answer is left out with a warning. So is a file that can only time its requests, if
// another file can explain its own.
RequestSource requests_in(std::vector<std::string> files, const CaptureContext& context);
// Like the above, but keeps files that can only time their requests, since finding them takes an extra pass.
RequestSource requests_in_all(std::vector<std::string> files, const CaptureContext& context);
RequestSource requests_in(const Recordings& recordings, Warnings& warnings);

}  // namespace longpole
