#include "output/page/page_latency.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "analysis/latency/finding.h"
#include "output/json/latency_json.h"
#include "output/page/page_flames.h"
#include "output/text/text_style.h"
#include "output/words/backlog_words.h"
#include "output/words/downstream_words.h"
#include "output/words/host_words.h"
#include "output/words/replica_words.h"
#include "output/words/tracing_words.h"
#include "output/words/verdict_words.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxEndpointsInFull = 250;
constexpr std::size_t kMaxLatencyBytes = 2'000'000;
constexpr std::size_t kDotsOnPage = 40'000;
constexpr std::size_t kDotsInChart = 4000;
constexpr std::size_t kEndpointFlameNodes = 60'000;
constexpr std::size_t kNodesInEndpointFlame = 3000;

// The page has the chains' stacks in its own table too, so those can go.
std::string bounded_latency_json(const LatencyFindings& latency, const Provenance& source) {
  for (std::size_t whole = std::min(latency.report.endpoints.size(), kMaxEndpointsInFull);; whole /= 2) {
    std::string json = latency_json(latency.report, source, *latency.stacks, latency.warnings,
                                    {.in_full = kMaxEndpointsInFull, .with_chains = whole});
    if (json.size() <= kMaxLatencyBytes || whole == 0) return json;
  }
}

class EndpointWriter {
 public:
  EndpointWriter(Json& json, PageTables& tables, const StackTable& stacks, const RuntimeTraits& runtime)
      : json_(json), tables_(tables), stacks_(stacks), runtime_(runtime) {}

  void write_words(const EndpointLatency& endpoint, bool is_in_full) {
    json_.field("short_name", short_function(endpoint.name));
    json_.field("verdict", verdict_in_words(endpoint));
    json_.field("brief", verdict_in_brief(endpoint, stacks_, runtime_));
    if (!is_in_full) return;
    if (const auto& unfinished = endpoint.unfinished) {
      json_.key("unfinished").object([&] {
        json_.field("words", unfinished_in_words(*unfinished));
        write_causes(unfinished->causes);
      });
    }
    json_.field("baseline", baseline_in_words(endpoint));
    json_.key("replicas")
        .array(replica_differences(endpoint, stacks_, runtime_),
               [&](const std::string& sentence) { json_.value(sentence); });
    if (const auto& speed = endpoint.slower_speed) {
      json_.key("two_speeds").object([&] {
        json_.field("lead", two_speeds_in_words(endpoint));
        write_blame(speed->blame);
      });
    }
    if (const auto& next = endpoint.next_cause)
      json_.key("next_cause").object([&] { write_blame(next->blame); });
    json_.objects("typical_parts", endpoint.typical,
                  [&](const SlowRequest::Part& part) { write_blame(part.blame); });
    write_causes(endpoint.causes);
    json_.key("slowest").array(endpoint.slowest, [&](const SlowRequest& request) {
      json_.array(request.parts,
                  [&](const SlowRequest::Part& part) { json_.object([&] { write_blame(part.blame); }); });
    });
  }

  // Half of each budget is shared by the first few endpoints, which are the ones that get looked at.
  void write_charts(const EndpointDetail& detail, std::size_t rank, std::size_t endpoints, bool can_explain) {
    constexpr std::size_t kFirstFew = 5;
    const std::size_t sharers = 2 * (rank < kFirstFew ? kFirstFew : endpoints);
    json_.key("histogram").array(detail.bands.histogram(), [&](const DurationBands::Bar& bar) {
      json_.tuple(bar.from, bar.until, bar.count);
    });
    json_.key("dots").array(detail.bands.dots(std::min(kDotsInChart, kDotsOnPage / sharers)),
                            [&](const DurationBands::Dot& dot) { json_.tuple(dot.start, dot.duration); });
    if (!can_explain) return;
    json_.key("typical").array(detail.typical, [&](Nanos time) { json_.value(time); });
    json_.key("slow").array(detail.slow, [&](Nanos time) { json_.value(time); });
    json_.key("examples").array(detail.examples, [&](const auto& id) { write_id(id); });
    json_.key("typical_request");
    write_id(detail.typical_request);
    const std::size_t nodes = std::min(kNodesInEndpointFlame, kEndpointFlameNodes / 2 / sharers);
    json_.key("flames").array(
        std::array{&detail.critical_path, &detail.slow_minus_typical}, [&](const Profile* profile) {
          json_.object([&] { write_flame(json_, tables_, *profile, stacks_, {.max_nodes = nodes}); });
        });
  }

 private:
  void write_causes(const std::vector<Cause>& causes) {
    json_.objects("causes", causes, [&](const Cause& cause) {
      write_blame(cause.blame);
      json_.field("backlog", backlog_in_words(cause));
      if (!cause.blame.chain.empty())
        json_.field("chain", tables_.chain(stacks_, cause.blame.chain, cause.blame.frame, runtime_,
                                           calling_frames(cause.blame)));
    });
  }

  void write_blame(const Blame& blame) {
    json_.field("headline", blame_headline(blame, stacks_, runtime_));
    json_.field("location", short_location(stacks_, blame.frame));
    json_.field("path", call_path_in_words(blame, stacks_));
  }

  void write_id(const std::optional<RequestId>& id) {
    if (id) {
      json_.value(id->to_string());
    } else {
      json_.null();
    }
  }

  Json& json_;
  PageTables& tables_;
  const StackTable& stacks_;
  const RuntimeTraits& runtime_;
};

}  // namespace

std::size_t write_page_latency(Json& json, PageTables& tables, const Findings& findings,
                               const LatencyFindings& latency, const RuntimeTraits& runtime) {
  const Provenance source{
      .name = findings.name,
      .file = latency.pooled_files.empty() && !findings.files.empty() ? findings.files.front() : "",
      .extent = latency.extent,
      .runtime = &runtime,
      .tracing = latency.tracing,
      .pooled_files = latency.pooled_files};
  json.key("latency").raw(bounded_latency_json(latency, source));
  json.field("finding_endpoint", finding_of(latency.report).endpoint);
  json.field("earlier_requests", runtime.earlier_requests);
  json.field("can_explain", latency.tracing.can_explain);
  json.field("tracing", tracing_in_words(latency.tracing));
  json.field("machine", host_in_words(latency.report.host));
  if (!findings.downstream_flags.empty()) json.field("downstream_flags", findings.downstream_flags);
  if (const auto& downstream = latency.report.downstream)
    json.field("downstream", fmt::to_string(fmt::join(downstream_in_words(*downstream), " ")));

  const std::vector<EndpointLatency>& endpoints = latency.report.endpoints;
  const std::size_t in_full = std::min(endpoints.size(), kMaxEndpointsInFull);
  EndpointWriter writer(json, tables, *latency.stacks, runtime);
  json.objects("endpoints", endpoints, [&](const EndpointLatency& endpoint) {
    const auto rank = static_cast<std::size_t>(&endpoint - endpoints.data());
    writer.write_words(endpoint, rank < in_full);
    if (rank < in_full)
      writer.write_charts(latency.details[rank], rank, in_full, latency.tracing.can_explain);
  });
  return in_full;
}

}  // namespace longpole
