#include "queries/latency/request_replay.h"

#include <fmt/format.h>

#include <utility>

#include "analysis/blame/blamer.h"

namespace longpole {
namespace {

// Relies on an endpoint having the same id each time that the recordings are read.
class ReplaySink final : public RequestSink {
 public:
  ReplaySink(const FoundRequests& found, const LatencyQuery& query, const Blamer& blamer,
             bool with_annotations, const std::function<void(RequestDetail&)>& visit)
      : found_(found), query_(query), blamer_(blamer), with_annotations_(with_annotations), visit_(visit) {}

  [[nodiscard]] bool wants_annotations() const override { return with_annotations_; }

  bool offer(const Request& request) override {
    // An unknown endpoint means that the file has grown since the first pass.
    if (index_of(request.endpoint) >= found_.catalog.endpoints.size()) return false;
    const Endpoint& endpoint = found_.catalog.endpoints[index_of(request.endpoint)];
    return endpoint.listed && (!query_.endpoint || endpoint.name == *query_.endpoint);
  }

  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override {
    detail_.request = request;
    detail_.endpoint = found_.catalog.endpoints[index_of(request.endpoint)].name;
    if (found_.tracing.can_explain) detail_.path = path;
    detail_.annotations = std::move(annotations);
    detail_.blamed = blamer_.frames_to_blame(detail_.path);
    visit_(detail_);
  }

 private:
  const FoundRequests& found_;
  const LatencyQuery& query_;
  const Blamer& blamer_;
  bool with_annotations_;
  const std::function<void(RequestDetail&)>& visit_;
  RequestDetail detail_;
};

}  // namespace

AnswerOr<RequestReplay> RequestReplay::of(const Recordings& recordings, const LatencyQuery& query,
                                          StackTable& stacks) {
  if (!recordings.is_trace())
    return NoAnswer{
        fmt::format("{} is {}, which has no requests", recordings.name(), recordings.description()),
        "Give a trace, or the running service."};
  Warnings told_on_replay;
  AnswerOr<LatencyAnswer> answer =
      explain_latency(requests_in(recordings, told_on_replay), query, stacks, told_on_replay);
  if (!answer) return answer.why_not();
  return RequestReplay(recordings, query, stacks, std::move(answer).value());
}

std::uint64_t RequestReplay::request_count() const {
  std::uint64_t count = 0;
  for (const EndpointLatency& endpoint : report().endpoints) count += endpoint.percentiles.count;
  return count;
}

void RequestReplay::check_paths() const {
  if (found().tracing.can_explain) return;
  throw Error(found().name + " lacks the events that a request's path is made of",
              "longpole latency on it gives its percentiles, and says what to record.");
}

void RequestReplay::feed(RequestSink& sink, Warnings& warnings) const {
  requests_in(recordings_, warnings)(query_, stacks_, sink);
}

void RequestReplay::for_each(bool with_annotations, Warnings& warnings,
                             const std::function<void(RequestDetail&)>& visit) const {
  ReplaySink sink(found(), query_, *report().blamer, with_annotations, visit);
  feed(sink, warnings);
}

}  // namespace longpole
