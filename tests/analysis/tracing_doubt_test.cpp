#include <gtest/gtest.h>

#include "analysis/latency/endpoint_ranking.h"

namespace longpole {
namespace {

Verdict verdict_under(const TracingCost& cost, Kind kind, StackId frame) {
  LatencyReport report;
  EndpointLatency& endpoint = report.endpoints.emplace_back();
  endpoint.verdict = Verdict::cause_found;
  endpoint.causes.emplace_back().blame = {.kind = kind, .frame = frame};
  Warnings warnings;
  allow_for_tracing(cost, report, warnings);
  EXPECT_EQ(warnings.has(Warning::tracing_may_queue), endpoint.verdict != Verdict::cause_found);
  return endpoint.verdict;
}

TEST(CostlyTracing, CastsDoubtOnlyOnAQueueThatNoMethodHeldUp) {
  const auto method = id_at<StackId>(1);
  EXPECT_EQ(verdict_under({.paused_share = 0.08}, Kind::runnable, {}), Verdict::no_clear_cause);
  EXPECT_EQ(verdict_under({.throughput_lost = 0.09}, Kind::runnable, {}), Verdict::no_clear_cause);
  EXPECT_EQ(verdict_under({.paused_share = 0.01}, Kind::runnable, {}), Verdict::cause_found);
  EXPECT_EQ(verdict_under({.paused_share = 0.08}, Kind::runnable, method), Verdict::cause_found);
  EXPECT_EQ(verdict_under({.paused_share = 0.08}, Kind::network, {}), Verdict::cause_found);
}

}  // namespace
}  // namespace longpole
