// Reads stretches of one target's ring as `latency` and `memory` would, and keeps its status current.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analysis/latency/recent_latency.h"
#include "recorder/server/recent_memory.h"
#include "recorder/settings.h"
#include "recorder/snapshots/snapshot.h"
#include "recorder/target_status.h"

namespace longpole {

class TargetReview final : private MemorySink {
 public:
  TargetReview(TargetStatus& status, const TargetSettings& settings)
      : status_(status), app_prefixes_(settings.app_prefixes), requests_(settings.requests) {
    requests_.is_frugal = true;
  }

  // `scratch` names a temporary file that is never committed. The first `repeated` pieces were also in the
  // previous ring snapshot. Throws Error.
  void read(const RingSnapshot& ring_snapshot, std::size_t repeated, const std::filesystem::path& scratch);

 private:
  std::function<void(Nanos)> skip_generations(std::size_t count);
  void publish_latency();
  bool is_new(const Collection& collection);

  void begin(const RuntimeTraits& runtime, std::optional<WallTime> start) override;
  void on_collection(const Collection& collection) override;

  TargetStatus& status_;
  std::vector<std::string> app_prefixes_;
  RequestOptions requests_;
  std::unique_ptr<StackTable> stacks_;
  std::unique_ptr<RecentLatency> latency_;
  std::unique_ptr<RecentMemory> memory_;
  // Consecutive reviews overlap, and no collection may count twice. If the trace has generations,
  // everything before new_from_ has been counted. Otherwise a collection is recognised by its start
  // on the target's clock.
  std::optional<Nanos> new_from_;
  Nanos origin_ = 0;
  WallTime ring_start_{};  // For a trace that has no wall clock.
  std::set<Nanos> collection_starts_;
};

}  // namespace longpole
