#include "analysis/latency/latency_collector.h"

#include <algorithm>
#include <utility>

namespace longpole {
namespace {

constexpr std::size_t kMaxExactDurations = 1'000'000;
constexpr std::size_t kMaxReplicaDurations = 4096;

}  // namespace

void ReplicaRecord::add(Nanos duration) {
  if (durations.count() % thinning == 0) in_order.push_back(static_cast<double>(duration));
  durations.add(duration);
  if (in_order.size() < kMaxReplicaDurations) return;
  durations.condense();
  thinning *= 2;
  for (std::size_t index = 0; 2 * index < in_order.size(); ++index) in_order[index] = in_order[2 * index];
  in_order.resize(in_order.size() / 2);
}

bool LatencyCollector::offer(const Request& request) {
  if (index_of(request.endpoint) >= endpoints_.size()) endpoints_.resize(index_of(request.endpoint) + 1);
  EndpointRecord& endpoint = endpoints_[index_of(request.endpoint)];
  stretch_.count(request);
  replica_ = request.replica;
  endpoint.named_by_chance += request.named_by_chance ? 1 : 0;
  if (request.replica != ReplicaId::none) endpoint.replicas[request.replica].add(request.duration());
  endpoint.durations.add(request.duration());
  if (endpoint.durations.exact_count() > 0 && ++exact_durations_ > kMaxExactDurations) condense_largest();
  return endpoint.sample.offer(request.duration());
}

bool LatencyCollector::offer_partial(const Request& request) {
  replica_ = request.replica;
  return stretch_.count_partial(request);
}

void LatencyCollector::end_stretch(Nanos from, Nanos until) {
  StretchRecord ended = std::exchange(stretch_, {});
  ended.end(from, until);
  if (const auto kept = stretches_.find(replica_);
      kept == stretches_.end() || ended.rank() >= kept->second.rank())
    stretches_[replica_] = std::move(ended);
}

void LatencyCollector::take(const Request& request, const Path& path,
                            std::vector<Annotation> /*annotations*/) {
  RequestSummary summary = summarize_request(request, path, *chains_);
  if (request.began_earlier || request.is_unfinished) return stretch_.keep(request, std::move(summary));
  const std::size_t bytes = summary.bytes();
  endpoints_[index_of(request.endpoint)].sample.keep(std::move(summary), path.segments.size());
  if (bytes < bytes_until_check_) {
    bytes_until_check_ -= bytes;
  } else {
    shrink_samples();
    bytes_until_check_ = max_sample_bytes_ / 8;
  }
}

const EndpointRecord* LatencyCollector::find(EndpointId endpoint) const {
  const bool has_requests =
      index_of(endpoint) < endpoints_.size() && endpoints_[index_of(endpoint)].durations.count() > 0;
  return has_requests ? &endpoints_[index_of(endpoint)] : nullptr;
}

std::shared_ptr<const Blamer> LatencyCollector::make_blamer(const RequestCatalog* catalog) const {
  CallContexts contexts(chains_->stacks());
  for (std::size_t index = 0; index < endpoints_.size(); ++index) {
    if (catalog == nullptr || (index < catalog->endpoints.size() && catalog->endpoints[index].listed))
      contexts.add(endpoints_[index].sample.weighted(), *chains_);
  }
  contexts.finish();
  return std::make_shared<const Blamer>(chains_->stacks(), std::move(contexts));
}

void LatencyCollector::condense_largest() {
  const auto exact_count = [](const EndpointRecord& each) { return each.durations.exact_count(); };
  Distribution& largest = std::ranges::max_element(endpoints_, {}, exact_count)->durations;
  exact_durations_ -= largest.exact_count();
  largest.condense();
}

// The largest samples shrink first, so that a quiet endpoint keeps every request.
void LatencyCollector::shrink_samples() {
  std::size_t total = 0;
  for (const EndpointRecord& endpoint : endpoints_) total += endpoint.sample.bytes();
  while (total > max_sample_bytes_) {
    RequestSample& largest = std::ranges::max_element(endpoints_, {}, [](const EndpointRecord& each) {
                               return each.sample.bytes();
                             })->sample;
    total -= largest.bytes();
    if (!largest.shrink()) return;
    total += largest.bytes();
  }
}

}  // namespace longpole
