#include "analysis/report/endpoint_detail.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "analysis/blame/blame.h"
#include "analysis/latency/tail.h"
#include "analysis/profile/path_profiler.h"
#include "analysis/report/timeline_thinning.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxPathParts = 6;
constexpr Nanos kLeastPartDivisor = 200;

class EndpointDetailer {
 public:
  EndpointDetailer(const RequestCatalog& catalog, const LatencyCollector& collector,
                   ExampleCollector& examples, StackTable& stacks, const Blamer& blamer)
      : catalog_(catalog), collector_(collector), examples_(examples), stacks_(stacks), blamer_(blamer) {}

  // The endpoint's own id, and then those of its baseline.
  [[nodiscard]] std::vector<EndpointId> pool_of(const EndpointLatency& endpoint) const {
    std::vector<EndpointId> pool{endpoint.id};
    for (const EndpointId fallback : catalog_.endpoints[index_of(pool.front())].fallbacks) {
      if (endpoint.baseline && collector_.find(fallback) != nullptr) pool.push_back(fallback);
    }
    return pool;
  }

  std::optional<RequestId> find_typical(const EndpointLatency& endpoint) {
    const Nanos median = (endpoint.baseline ? endpoint.baseline->pooled : endpoint.percentiles).p50;
    const auto distance = [median](const ExampleRequest& each) {
      return std::abs(each.request.duration() - median);
    };
    ExampleRequest* nearest = nullptr;
    for (const EndpointId id : pool_of(endpoint)) {
      for (ExampleRequest& each : examples_.examples_of(id).examples) {
        if (!each.request.is_unfinished && (nearest == nullptr || distance(each) < distance(*nearest)))
          nearest = &each;
      }
    }
    if (nearest == nullptr) return std::nullopt;
    nearest->priority = std::min<std::size_t>(nearest->priority, 1);
    return nearest->request.id;
  }

  void explain(const EndpointLatency& endpoint, EndpointDetail& detail) {
    std::vector<const EndpointRecord*> records;
    for (const EndpointId id : pool_of(endpoint)) {
      if (const EndpointRecord* record = collector_.find(id)) records.push_back(record);
    }
    const EndpointProfiles profiles = records.empty() ? EndpointProfiles() : profile_endpoint(records);
    detail.typical = by_kind(profiles.typical);
    detail.slow = by_kind(profiles.slow);

    TimeProfile excess = profiles.slow;
    for (const auto& [chain, use] : profiles.typical) excess[chain].time -= use.time;
    detail.slow_minus_typical = as_profile("slow-minus-typical", excess);
    TimeProfile all;
    for (const auto& [summary, weight] :
         records.empty() ? std::vector<WeightedRequest>() : records.front()->sample.weighted()) {
      for (const auto& part : summary->parts) all[part.chain].time += weight * static_cast<double>(part.time);
    }
    detail.critical_path = as_profile("critical-path", all);

    std::map<PartKey, double> typical;
    for (const auto& [id, use] : profiles.typical) {
      const Chain chain = collector_.chains()[id];
      typical[key_of(chain, blamer_.frame_to_blame(chain, use))] += use.time;
    }
    ExampleCollector::EndpointExamples& kept = examples_.examples_of(endpoint.id);
    detail.bands = std::move(kept.bands);
    for (ExampleRequest& example : std::exchange(kept.examples, {})) {
      if (!example.request.is_unfinished || example.is_featured || endpoint.unfinished)
        detail.requests.push_back(explain(std::move(example), typical));
    }
    for (const Cause& cause : endpoint.causes)
      detail.examples.push_back(find_example(cause, detail.examples.size(), detail.requests));
  }

 private:
  using PartKey = std::tuple<Kind, TextId, ServiceId>;

  [[nodiscard]] PartKey key_of(Chain chain, StackId blamed) const {
    return {kind_of(chain), stacks_.enclosing(blamed), chain.back().service};
  }

  [[nodiscard]] TimeByKind by_kind(const TimeProfile& profile) const {
    TimeByKind times{};
    for (const auto& [chain, use] : profile)
      times.at(index_of(kind_of(collector_.chains()[chain]))) += std::llround(use.time);
    return times;
  }

  // A wait gets a last frame that says what it waits for, since only experts can tell from runtime frames.
  StackId flame_stack(ChainId id) {
    const auto [known, is_new] = flame_stacks_.try_emplace(id);
    if (!is_new) return known->second;
    const Chain chain = collector_.chains()[id];
    StackId stack = joined_stack(chain, stacks_);
    const Link& last = last_waited_for(chain);
    const std::string_view object = traits_of(last.wait_on).object;
    const std::string_view name = object.empty() ? name_of(last.kind) : object;
    if (last.kind != Kind::running && !traits_of(last.kind).strikes_by_chance())
      stack = stacks_.intern({stack, stacks_.intern_function(fmt::format("({})", name), "", Owner::runtime)});
    return known->second = stack;
  }

  Profile as_profile(std::string type, const TimeProfile& times) {
    ProfileBuilder rows;
    for (const auto& [chain, use] : times)
      rows.add(flame_stack(chain), std::llround(use.time), 0, kind_of(collector_.chains()[chain]));
    return {.type = std::move(type), .unit = std::string(kNanoseconds), .rows = rows.rows()};
  }

  [[nodiscard]] ExplainedRequest explain(ExampleRequest example,
                                         const std::map<PartKey, double>& typical) const {
    ExplainedRequest request{std::move(example)};
    Path& path = request.example.path;
    const Nanos duration = request.example.request.duration();
    request.parts = parts_of(path, duration, typical);
    thin_path(path, request.example.timeline, duration);
    request.blamed = blamer_.frames_to_blame(path);
    return request;
  }

  [[nodiscard]] std::vector<PathPart> parts_of(const Path& path, Nanos duration,
                                               const std::map<PartKey, double>& typical) const {
    struct Sum {
      const Segment* longest = nullptr;
      StackId blamed{};
      Nanos time = 0;
    };
    std::map<PartKey, Sum> sums;
    const std::vector<StackId> blamed = blamer_.frames_to_blame(path);
    for (const Segment& segment : path.segments) {
      const StackId frame = blamed[&segment - path.segments.data()];
      Sum& sum = sums[key_of(path.chain(segment), frame)];
      if (sum.longest == nullptr || segment.duration() > sum.longest->duration())
        sum = {&segment, frame, sum.time};
      sum.time += segment.duration();
    }
    std::vector<PathPart> parts;
    double usual = 0;
    for (const auto& each : typical) usual += each.second;
    for (const auto& [key, sum] : sums) {
      if (sum.time < duration / kLeastPartDivisor && sums.size() > kMaxPathParts) continue;
      const Chain chain = path.chain(*sum.longest);
      parts.push_back({{chain.begin(), chain.end()},
                       sum.blamed,
                       sum.longest->start,
                       sum.time,
                       typical.contains(key) ? std::llround(typical.at(key)) : 0});
    }
    // For a request that is hardly slower than the rest, the difference is noise, so sort by time instead.
    const bool is_slow = static_cast<double>(duration) > 1.2 * usual;
    std::ranges::stable_sort(parts, std::greater{}, [is_slow](const PathPart& part) {
      return part.time - (is_slow ? part.typical : 0);
    });
    parts.resize(std::min(parts.size(), kMaxPathParts));
    return parts;
  }

  // The ranking takes its example from its own sample of the tail. In a long recording that request may not
  // have been kept, so this falls back on another that shows the same cause.
  std::optional<RequestId> find_example(const Cause& cause, std::size_t rank,
                                        std::vector<ExplainedRequest>& requests) const {
    auto found = std::ranges::find(requests, cause.example,
                                   [](const ExplainedRequest& each) { return each.example.request.id; });
    const auto shows_it = [&](const PathPart& part) {
      const std::vector<StackId> frames = call_path_of(part.chain, stacks_).frames;
      const auto is_blamed = [&](StackId frame) {
        return enclosing_label(stacks_, frame) == cause.blame.function;
      };
      return kind_of(part.chain) == cause.blame.kind && part.time - part.typical >= cause.excess / 2 &&
             (cause.blame.frame == StackId::none || std::ranges::any_of(frames, is_blamed));
    };
    for (const std::size_t among : {std::size_t{1}, kMaxPathParts}) {
      if (found != requests.end()) break;
      found = std::ranges::find_if(requests, [&](const ExplainedRequest& each) {
        return std::ranges::any_of(std::span(each.parts).first(std::min(among, each.parts.size())), shows_it);
      });
    }
    if (found == requests.end()) return std::nullopt;
    found->example.priority = std::min(found->example.priority, rank + 1);
    return found->example.request.id;
  }

  const RequestCatalog& catalog_;
  const LatencyCollector& collector_;
  ExampleCollector& examples_;
  StackTable& stacks_;
  const Blamer& blamer_;

  std::map<ChainId, StackId> flame_stacks_;
};

}  // namespace

std::vector<EndpointDetail> detail_endpoints(const LatencyReport& report, const RequestCatalog& catalog,
                                             const LatencyCollector& collector, ExampleCollector& examples,
                                             StackTable& stacks) {
  examples.close();
  EndpointDetailer detailer(catalog, collector, examples, stacks, *report.blamer);
  std::vector<EndpointDetail> details(report.endpoints.size());
  for (std::size_t index = 0; index < details.size(); ++index)
    details[index].typical_request = detailer.find_typical(report.endpoints[index]);
  for (std::size_t index = 0; index < details.size(); ++index)
    detailer.explain(report.endpoints[index], details[index]);
  return details;
}

}  // namespace longpole
