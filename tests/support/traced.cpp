#include "support/traced.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <utility>

#include "analysis/blame/blame.h"
#include "analysis/latency/endpoint_ranking.h"
#include "output/json/latency_json.h"
#include "runtimes/go/order/sequencer.h"

namespace longpole {
namespace {

double to_a_tenth_of_a_millisecond(Nanos time) {
  return std::round(static_cast<double>(time) / kMillisecond * 10) / 10;
}

}  // namespace

void feed_go_trace(std::string_view trace, std::unique_ptr<go::TracePass> pass, Warnings& warnings,
                   std::size_t chunk_size) {
  go::Sequencer sequencer(std::move(pass));
  go_trace::Reader reader(sequencer, warnings);
  for (std::size_t at = 0; at < trace.size(); at += chunk_size)
    reader.feed(as_bytes(trace.substr(at, chunk_size)));
  reader.finish();
  sequencer.finish();
  if (reader.truncated()) warnings.add(Warning::truncated);
}

Traced::Traced(std::string_view trace, go::TracerOptions options) {
  feed_go_trace(trace, go::trace_requests(std::move(options), stacks, *this, catalog, warnings), warnings);
}

void Traced::take(const Request& request, const Path& path, std::vector<Annotation> annotations) {
  EXPECT_TRUE(path.tiles(request.start, request.end)) << "request " << request.id.to_string();
  requests.push_back({.request = request, .path = path, .annotations = std::move(annotations)});
}

std::vector<std::string> Traced::path(std::size_t index) const {
  const Path& whole = requests.at(index).path;
  std::vector<std::pair<std::string, Nanos>> stretches;
  for (const Segment& segment : whole.segments) {
    if (to_a_tenth_of_a_millisecond(segment.duration()) == 0) continue;
    const Chain chain = whole.chain(segment);
    const StackId frame = frame_to_blame(site_of(chain, stacks).stack, stacks);
    const std::string what = fmt::format("{} {}", name_of(kind_of(chain)), function_label(stacks, frame));
    if (stretches.empty() || stretches.back().first != what) stretches.emplace_back(what, 0);
    stretches.back().second += segment.duration();
  }
  std::vector<std::string> lines;
  lines.reserve(stretches.size());
  for (const auto& [what, time] : stretches)
    lines.push_back(fmt::format("{} {}", what, to_a_tenth_of_a_millisecond(time)));
  return lines;
}

std::vector<std::string> Traced::listed() const {
  std::vector<std::string> lines;
  for (const RequestDetail& each : requests) {
    const Endpoint& endpoint = catalog.endpoints.at(index_of(each.request.endpoint));
    if (endpoint.listed)
      lines.push_back(
          fmt::format("{} {}", endpoint.name, to_a_tenth_of_a_millisecond(each.request.duration())));
  }
  return lines;
}

std::string latency_json_of(std::string_view trace, std::size_t chunk_size) {
  StackTable stacks;
  Warnings warnings;
  RequestCatalog catalog;
  LatencyCollector collector(stacks, warnings);
  feed_go_trace(trace, go::trace_requests({}, stacks, collector, catalog, warnings), warnings, chunk_size);
  return latency_json(rank_endpoints(collector, catalog, std::nullopt, warnings), {}, stacks, warnings);
}

}  // namespace longpole
