#include "analysis/latency/replica_latency.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/compare/slowdown.h"

namespace longpole {
namespace {

// Differences in hosts and their other tenants make healthy replicas differ, but by less than this.
constexpr Nanos kTimesSlower = 2;
constexpr Nanos kLeastDifference = 2 * kMillisecond;
constexpr double kSurelySlowerBy = 0.5;
// Fewer requests give no usable percentile.
constexpr std::uint64_t kFewestToCompare = 20;

using ReplicaSet = std::set<ReplicaId>;

MeasuredRequests measure_replicas(const EndpointRecord& record, const ReplicaSet& replicas) {
  MeasuredRequests measured;
  Distribution durations;
  for (const ReplicaId id : replicas) {
    const ReplicaRecord& replica = record.replicas.at(id);
    durations.add(replica.durations);
    measured.durations.insert(measured.durations.end(), replica.in_order.begin(), replica.in_order.end());
  }
  std::vector<WeightedRequest> sample = record.sample.weighted();
  std::erase_if(sample,
                [&](const WeightedRequest& each) { return !replicas.contains(each.summary->replica); });
  double weight = 0;
  for (const WeightedRequest& each : sample) weight += each.weight;
  for (WeightedRequest& each : sample) each.weight *= static_cast<double>(durations.count()) / weight;
  measured.profiles = sample.empty() ? EndpointProfiles{durations.percentiles()}
                                     : profile_requests(std::move(sample), durations.percentiles());
  return measured;
}

// Compares a replica with the median of the others, so that two slow replicas do not hide each other.
bool stands_apart(ReplicaId id, const std::map<ReplicaId, Percentiles>& all, Nanos Percentiles::*percentile) {
  std::vector<Nanos> others;
  for (const auto& [other, percentiles] : all) {
    if (other != id) others.push_back(percentiles.*percentile);
  }
  if (others.empty()) return false;
  std::ranges::sort(others);
  const Nanos usual = others[others.size() / 2];
  return all.at(id).*percentile >= std::max(kTimesSlower * usual, usual + kLeastDifference);
}

}  // namespace

std::vector<ReplicaLatency> compare_replicas(const std::string& endpoint, const EndpointRecord& record,
                                             const Replicas& replicas, const ChainTable& chains,
                                             const Blamer& blamer) {
  if (record.replicas.size() < 2) return {};
  std::map<ReplicaId, ReplicaLatency> rows;
  std::map<ReplicaId, Percentiles> comparable;
  for (const auto& [id, replica] : record.replicas) {
    rows[id] = {replicas.names.at(index_of(id)), replica.durations.percentiles()};
    if (replica.durations.count() >= kFewestToCompare) comparable[id] = rows[id].percentiles;
  }

  // p50 is tested first, so that a replica that is slower throughout is reported as that, and not by its p99.
  for (const bool at_p99 : {false, true}) {
    ReplicaSet apart;
    ReplicaSet rest;
    for (const auto& each : comparable) {
      if (rows[each.first].difference) continue;
      (stands_apart(each.first, comparable, at_p99 ? &Percentiles::p99 : &Percentiles::p50) ? apart : rest)
          .insert(each.first);
    }
    if (apart.empty() || rest.empty()) continue;

    const MeasuredRequests usual = measure_replicas(record, rest);
    for (const ReplicaId id : apart) {
      const MeasuredRequests own = measure_replicas(record, {id});
      const Slowdown slowdown(usual, own, chains, blamer, endpoint);
      if (!slowdown.passes(kSurelySlowerBy, at_p99)) continue;
      ReplicaLatency::Difference difference{usual.profiles.percentiles, at_p99};
      if (const std::vector<Suspect> suspects = slowdown.suspects(at_p99); !suspects.empty())
        difference.cause = {suspects.front().blame, std::llround(suspects.front().excess)};
      rows[id].difference = std::move(difference);
    }
  }

  std::vector<ReplicaLatency> ordered;
  ordered.reserve(rows.size());
  for (auto& row : rows) ordered.push_back(std::move(row.second));
  std::ranges::stable_sort(ordered, {}, [](const ReplicaLatency& each) {
    return std::pair(!each.difference, -each.percentiles.p99);
  });
  return ordered;
}

}  // namespace longpole
