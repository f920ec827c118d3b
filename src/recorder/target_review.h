// Reads stretches of one target's ring as `latency` and `memory` would, and keeps its status current.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analysis/recent_latency.h"
#include "recorder/snapshot.h"
#include "recorder/target_status.h"

namespace longpole {

class TargetReview final : private MemorySink {
 public:
  TargetReview(TargetStatus& status, std::vector<std::string> app_prefixes)
      : status_(status), app_prefixes_(std::move(app_prefixes)) {}

  // `scratch` names a file that is never committed. `overlaps` if the last footage was of the same
  // connection. Throws Error.
  void read(const Footage& footage, bool overlaps, const std::filesystem::path& scratch);

 private:
  void read_requests(const std::string& file, bool overlaps, bool with_collections);
  void read_collections(const std::string& file);
  void publish_latency();
  bool is_new(const Collection& collection);

  void begin(Runtime runtime, std::optional<WallTime> start) override;
  void on_collection(const Collection& collection) override;

  TargetStatus& status_;
  std::vector<std::string> app_prefixes_;
  std::unique_ptr<StackTable> stacks_;
  std::unique_ptr<RecentLatency> latency_;
  std::optional<Nanos> dotnet_origin_;
  std::set<Nanos> collection_starts_;  // Of the latest, on the target's clock.
};

}  // namespace longpole
