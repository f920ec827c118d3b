// From a source's requests to the answer about them. Both calls throw Error where there is none.
#pragma once

#include <optional>
#include <string>

#include "analysis/latency/latency_collector.h"
#include "analysis/latency/latency_report.h"
#include "analysis/latency/request_picker.h"
#include "queries/latency/request_finding.h"

namespace longpole {

struct LatencyQuery {
  go::RequestMode mode = go::RequestMode::automatic;
  std::optional<std::string> endpoint;
  // Keeps less history and a smaller sample, for use beside a recorder's ring.
  bool is_frugal = false;
  std::optional<Pattern> handler;  // Each run of a function that matches is a request.
};

go::TracerOptions tracer_options(const LatencyQuery& query);

struct LatencyAnswer {
  FoundRequests found;
  LatencyReport report;
};

struct RequestAnswer {
  Runtime runtime = Runtime::go;
  RequestDetail detail;
};

LatencyAnswer explain_latency(const RequestSource& source, const LatencyQuery& query, StackTable& stacks,
                              Warnings& warnings);
// For a caller that goes on to use what was collected.
LatencyAnswer explain_latency(const RequestSource& source, const LatencyQuery& query,
                              LatencyCollector& collector, StackTable& stacks, Warnings& warnings);
RequestAnswer explain_request(const RequestSource& source, const LatencyQuery& query,
                              const WantedRequest& wanted, StackTable& stacks);

}  // namespace longpole
