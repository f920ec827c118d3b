// Turns a source's requests into a latency answer.
#pragma once

#include <optional>
#include <string>

#include "analysis/latency/latency_collector.h"
#include "analysis/latency/latency_report.h"
#include "analysis/latency/request_picker.h"
#include "queries/latency/request_finding.h"

namespace longpole {

struct LatencyQuery : RequestOptions {
  std::optional<std::string> endpoint;
  // Only requests that overlap this range count.
  std::optional<Moment> since;
  std::optional<Moment> until;
};

struct LatencyAnswer {
  FoundRequests found;
  LatencyReport report;
};

struct RequestAnswer {
  const RuntimeTraits* runtime = &kUnknownRuntime;
  RequestDetail detail;
};

// All three return NoAnswer if the source has no requests. They throw Error if it has some, but none
// at the query's endpoint.
AnswerOr<LatencyAnswer> explain_latency(const RequestSource& source, const LatencyQuery& query,
                                        StackTable& stacks, Warnings& warnings);
// For a caller that has already read the requests into `collector`.
AnswerOr<LatencyAnswer> rank_requests(AnswerOr<FoundRequests> requests, const LatencyQuery& query,
                                      const LatencyCollector& collector, Warnings& warnings);
AnswerOr<RequestAnswer> explain_request(const RequestSource& source, const LatencyQuery& query,
                                        const WantedRequest& wanted, StackTable& stacks);

}  // namespace longpole
