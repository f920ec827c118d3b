#include "recorder/snapshots/snapshot_pruner.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/text.h"

namespace longpole {

void SnapshotPruner::add(TargetStatus& target, const std::filesystem::path& snapshot, bool is_waiting) {
  const std::scoped_lock lock(mutex_);
  newest_ = snapshot.stem();
  if (is_waiting) waiting_.insert(newest_);
  prune(target);
}

void SnapshotPruner::release(TargetStatus& target, const std::filesystem::path& snapshot,
                             bool was_passed_on) {
  const std::scoped_lock lock(mutex_);
  waiting_.erase(snapshot.stem());
  if (!was_passed_on) not_passed_on_.insert(snapshot.stem());
  prune(target);
}

void SnapshotPruner::prune(TargetStatus& target) {
  std::vector<SnapshotStore::Entry> snapshots = store_.snapshots();
  std::uint64_t total = 0;
  std::map<std::string, std::string> newest_in_series;
  for (const SnapshotStore::Entry& snapshot : snapshots) {
    total += snapshot.bytes;
    newest_in_series[snapshot.series] = snapshot.stem;
  }
  // Delete the newest of each target and trigger last, so that a storm of slow requests does not push out the
  // only snapshot of a crash.
  std::ranges::stable_partition(snapshots, [&](const SnapshotStore::Entry& snapshot) {
    return newest_in_series[snapshot.series] != snapshot.stem;
  });
  // Snapshots that wait for --on-snapshot can soon be deleted, so others are not deleted in their place.
  std::uint64_t waiting_bytes = 0;
  for (const SnapshotStore::Entry& snapshot : snapshots) {
    if (total - waiting_bytes <= store_.max_bytes()) return;
    if (snapshot.stem == newest_) continue;
    if (waiting_.contains(snapshot.stem)) {
      waiting_bytes += snapshot.bytes;
    } else if (store_.remove(snapshot)) {
      total -= snapshot.bytes;
      report(target, snapshot);
    }
  }
}

void SnapshotPruner::report(TargetStatus& target, const SnapshotStore::Entry& snapshot) {
  ++target.snapshots_removed;
  const std::string path = (store_.folder() / snapshot.files.back()).string();
  Warnings warnings;
  if (!std::exchange(has_warned_, true)) warnings.add(Warning::snapshot_removed);
  if (not_passed_on_.erase(snapshot.stem) > 0)
    warnings.add(Warning::snapshot_not_passed_on, path + ", which is now deleted");
  log_.tell(
      "removed", target.name, "deleted for room: " + printable(path),
      [&](Json& json) {
        json.field("path", path);
        json.field("bytes", snapshot.bytes);
      },
      warnings);
}

}  // namespace longpole
