// Keeps, in bounded memory, what ranking needs to know about each endpoint's requests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "analysis/blame/blamer.h"
#include "analysis/blame/chain_table.h"
#include "analysis/latency/distribution.h"
#include "analysis/latency/request_sample.h"
#include "analysis/latency/stretch_record.h"
#include "model/request.h"

namespace longpole {

struct ReplicaRecord {
  Distribution durations;
  std::vector<double> in_order;  // One in every `thinning` durations, in the order they ended.
  std::uint64_t thinning = 1;

  void add(Nanos duration);
};

struct EndpointRecord {
  Distribution durations;
  RequestSample sample;
  std::uint64_t named_by_chance = 0;
  std::map<ReplicaId, ReplicaRecord> replicas;
};

class LatencyCollector final : public RequestSink {
 public:
  // Above this size the samples shrink, which makes shares less exact but leaves them unbiased.
  static constexpr std::size_t kDefaultSampleBytes = std::size_t{32} << 20;

  LatencyCollector(const StackTable& stacks, Warnings& warnings,
                   std::size_t max_sample_bytes = kDefaultSampleBytes)
      : chains_(std::make_shared<ChainTable>(stacks, warnings)), max_sample_bytes_(max_sample_bytes) {}
  // Collectors whose requests are to be compared must share their chains.
  explicit LatencyCollector(std::shared_ptr<ChainTable> chains) : chains_(std::move(chains)) {}

  bool offer(const Request& request) override;
  bool offer_partial(const Request& request) override;
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;
  void end_stretch(Nanos from, Nanos until) override;

  // Null if the endpoint had no complete request.
  [[nodiscard]] const EndpointRecord* find(EndpointId endpoint) const;
  // It judges by the requests so far: of every endpoint, or of those that a catalog lists.
  [[nodiscard]] std::shared_ptr<const Blamer> make_blamer(const RequestCatalog* catalog = nullptr) const;
  [[nodiscard]] const ChainTable& chains() const { return *chains_; }
  // For each replica, the stretch that has most to tell of unfinished requests.
  [[nodiscard]] const std::map<ReplicaId, StretchRecord>& stretches() const { return stretches_; }

 private:
  void condense_largest();
  void shrink_samples();

  std::shared_ptr<ChainTable> chains_;
  std::deque<EndpointRecord> endpoints_;  // By EndpointId.
  StretchRecord stretch_;                 // The one being read.
  ReplicaId replica_{};
  std::map<ReplicaId, StretchRecord> stretches_;
  std::size_t exact_durations_ = 0;
  std::size_t max_sample_bytes_ = kDefaultSampleBytes;
  std::size_t bytes_until_check_ = 0;
};

}  // namespace longpole
