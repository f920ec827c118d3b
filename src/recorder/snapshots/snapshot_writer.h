// Writes and explains snapshots on a thread of its own, so that a slow disk never holds up a target's reader.
#pragma once

#include <future>
#include <string>
#include <vector>

#include "base/work_queue.h"
#include "recorder/recorder_log.h"
#include "recorder/snapshots/snapshot.h"
#include "recorder/snapshots/snapshot_hook.h"
#include "recorder/snapshots/snapshot_pruner.h"
#include "recorder/snapshots/snapshot_store.h"

namespace longpole {

// A snapshot of the same seconds that a downstream target has been asked for.
struct Companion {
  TargetStatus* target = nullptr;
  std::future<Snapshot> snapshot;
};

// Its destructor finishes the snapshots that are still waiting.
class SnapshotWriter {
 public:
  SnapshotWriter(const SnapshotStore& store, SnapshotPruner& pruner, RecorderLog& log,
                 SnapshotHook* hook = nullptr)
      : store_(store), pruner_(pruner), log_(log), hook_(hook) {}

  // Never waits. If too many are waiting, the snapshot is dropped with a warning.
  void submit(TargetStatus& target, Snapshot snapshot, std::vector<Companion> companions = {});

 private:
  static constexpr std::size_t kMaxWaitingForATarget = 2;

  struct Job {
    TargetStatus* target = nullptr;
    Snapshot snapshot;
    std::vector<Companion> companions;
  };

  void run(Job& job);
  void add_companions(Snapshot& snapshot, std::vector<Companion>& companions);
  // Returns the trace's path.
  std::string write(TargetStatus& target, Snapshot& snapshot, std::vector<Companion> companions);
  void fail(TargetStatus& target, const std::string& why);

  const SnapshotStore& store_;
  SnapshotPruner& pruner_;
  RecorderLog& log_;
  SnapshotHook* hook_;
  WorkQueue<Job> jobs_{[this](Job& job) { run(job); }};
};

}  // namespace longpole
