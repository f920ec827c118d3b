// A request's path without its order: how long it spent in each chain.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/blame/chain_table.h"
#include "model/request.h"

namespace longpole {

struct RequestSummary {
  struct Part {
    ChainId chain{};
    std::uint32_t slack = 0;  // Index into slacks, as in Path.
    Nanos time = 0;
    std::uint32_t calls = 0;
  };

  RequestId id;
  Nanos start = 0;
  Nanos duration = 0;
  std::vector<Part> parts;  // Sorted by slack.
  std::vector<Nanos> slacks;
  ReplicaId replica{};

  [[nodiscard]] std::size_t bytes() const {
    return sizeof(*this) + parts.size() * sizeof(Part) + slacks.size() * sizeof(Nanos);
  }
};

// A sampled request that represents `weight` requests.
struct WeightedRequest {
  const RequestSummary* summary = nullptr;
  double weight = 0;
};

RequestSummary summarize_request(const Request& request, const Path& path, ChainTable& chains);

}  // namespace longpole
