#include "queries/latency/request_replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/blame/blamer.h"

namespace longpole {
namespace {

// Walking this many segments takes about as long as reading the trace, or a third of a second.
constexpr std::uint64_t kTraceBytesPerSegment = 25;
constexpr std::uint64_t kSegmentsForAnyTrace = 2'000'000;

bool is_replayed(const RequestCatalog& catalog, std::size_t endpoint, const LatencyQuery& query) {
  // An unknown endpoint means that the file has grown since the first pass.
  if (endpoint >= catalog.endpoints.size() || !catalog.endpoints[endpoint].listed) return false;
  return !query.endpoint || catalog.endpoints[endpoint].name == *query.endpoint;
}

// Relies on an endpoint having the same id each time that the recordings are read.
class ReplaySink final : public RequestSink {
 public:
  ReplaySink(const RequestReplay& replay, const LatencyQuery& query, PathPlan plan, bool with_annotations,
             const RequestReplay::Visit& visit)
      : replay_(replay),
        query_(query),
        plan_(std::move(plan)),
        with_annotations_(with_annotations),
        visit_(visit) {}

  [[nodiscard]] bool wants_annotations() const override { return with_annotations_; }

  bool offer(const Request& request) override {
    if (!is_replayed(replay_.found().catalog, index_of(request.endpoint), query_)) return false;
    weight_ = plan_.weigh(request);
    if (weight_ == 0) take(request, {}, {});
    return weight_ > 0;
  }

  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override {
    detail_.request = request;
    detail_.endpoint = replay_.found().catalog.endpoints[index_of(request.endpoint)].name;
    if (replay_.found().tracing.can_explain) detail_.path = path;
    detail_.annotations = std::move(annotations);
    detail_.blamed = replay_.report().blamer->frames_to_blame(detail_.path);
    visit_(detail_, weight_);
  }

 private:
  const RequestReplay& replay_;
  const LatencyQuery& query_;
  PathPlan plan_;
  bool with_annotations_;
  const RequestReplay::Visit& visit_;
  RequestDetail detail_;
  std::uint64_t weight_ = 0;
};

}  // namespace

AnswerOr<RequestReplay> RequestReplay::of(const Recordings& recordings, const LatencyQuery& query,
                                          StackTable& stacks) {
  if (!recordings.is_trace())
    return NoAnswer{
        fmt::format("{} is {}, which has no requests", recordings.name(), recordings.description()),
        "Give a trace, or the running service."};
  Warnings told_on_replay;
  std::vector<PathCosts> costs;
  const auto surveyed = [&](const RequestOptions& options, StackTable& table, RequestSink& sink) {
    PathSurvey survey(sink, costs);
    return requests_in(recordings, told_on_replay)(options, table, survey);
  };
  AnswerOr<LatencyAnswer> answer = explain_latency(surveyed, query, stacks, told_on_replay);
  if (!answer) return answer.why_not();
  const FoundRequests& found = answer.value().found;
  for (std::size_t index = 0; index < costs.size(); ++index) {
    if (!is_replayed(found.catalog, index, query)) costs[index] = {};
  }
  return RequestReplay(recordings, query, stacks, std::move(answer).value(), std::move(costs));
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

PathPlan RequestReplay::plan_in_proportion() const {
  if (!found().tracing.can_explain) return {};
  return PathPlan::sample(costs_,
                          std::max(kSegmentsForAnyTrace, found().extent.bytes / kTraceBytesPerSegment));
}

void RequestReplay::for_each(PathPlan plan, bool with_annotations, Warnings& warnings,
                             const Visit& visit) const {
  ReplaySink sink(*this, query_, std::move(plan), with_annotations, visit);
  requests_in(recordings_, warnings)(query_, stacks_, sink);
}

}  // namespace longpole
