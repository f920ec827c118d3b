// Keeps the folder of snapshots within --max-disk, and logs what it deletes. Safe to use from any thread.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <set>
#include <string>

#include "recorder/recorder_log.h"
#include "recorder/snapshots/snapshot_store.h"
#include "recorder/target_status.h"

namespace longpole {

class SnapshotPruner {
 public:
  SnapshotPruner(const SnapshotStore& store, RecorderLog& log) : store_(store), log_(log) {}

  // Call after writing a snapshot. It is safe from deletion until the next is added, and also until release()
  // if it `is_waiting` for the --on-snapshot program.
  void add(TargetStatus& target, const std::filesystem::path& snapshot, bool is_waiting);
  void release(TargetStatus& target, const std::filesystem::path& snapshot, bool was_passed_on);

 private:
  void prune(TargetStatus& target);
  void report(TargetStatus& target, const SnapshotStore::Entry& snapshot);

  const SnapshotStore& store_;
  RecorderLog& log_;
  std::mutex mutex_;
  // These hold file names without their extension.
  std::string newest_;
  std::set<std::string> waiting_;
  std::set<std::string> not_passed_on_;
  bool has_warned_ = false;
};

}  // namespace longpole
