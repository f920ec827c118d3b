// Reads stretches of one target's ring as `latency` and `memory` would, and keeps its status current.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analysis/latency/recent_latency.h"
#include "recorder/snapshots/snapshot.h"
#include "recorder/target_status.h"
#include "runtimes/go/order/passenger.h"

namespace longpole {

class TargetReview final : private MemorySink {
 public:
  TargetReview(TargetStatus& status, std::vector<std::string> app_prefixes)
      : status_(status), app_prefixes_(std::move(app_prefixes)) {}

  // `scratch` names a file that is never committed. The first `repeated` pieces were in the last footage
  // too. Throws Error.
  void read(const RingSnapshot& ring_snapshot, std::size_t repeated, const std::filesystem::path& scratch);

 private:
  void read_go(const std::string& file, std::size_t repeated);
  void read_requests(const std::string& file, bool overlaps, go::Passenger* passenger);
  void read_collections(const std::string& file);
  void publish_latency();
  bool is_new(const Collection& collection);

  void begin(Runtime runtime, std::optional<WallTime> start) override;
  void on_collection(const Collection& collection) override;

  TargetStatus& status_;
  std::vector<std::string> app_prefixes_;
  std::unique_ptr<StackTable> stacks_;
  std::unique_ptr<RecentLatency> latency_;
  Nanos new_from_ = 0;  // Go's collections that began before it have been counted.
  std::optional<Nanos> dotnet_origin_;
  std::set<Nanos> collection_starts_;  // Of .NET's latest, on the target's clock.
};

}  // namespace longpole
