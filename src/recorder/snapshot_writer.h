// Writes and explains snapshots on a thread of its own, so that a slow disk never holds up a target's reader.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "recorder/news.h"
#include "recorder/snapshot.h"
#include "recorder/snapshot_store.h"

namespace longpole {

class SnapshotWriter {
 public:
  SnapshotWriter(const SnapshotStore& store, NewsDesk& news);
  SnapshotWriter(const SnapshotWriter&) = delete;
  SnapshotWriter& operator=(const SnapshotWriter&) = delete;
  // Finishes those that are waiting.
  ~SnapshotWriter();

  // Never waits. If too many are waiting, the snapshot is dropped with a warning.
  void submit(Snapshot snapshot);

 private:
  static constexpr std::size_t kMaxWaitingForATarget = 2;

  void work();
  void write(Snapshot& snapshot);

  const SnapshotStore& store_;
  NewsDesk& news_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Snapshot> waiting_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace longpole
