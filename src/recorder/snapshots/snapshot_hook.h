// Runs the --on-snapshot program for each snapshot, one at a time, on a thread of its own.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "base/work_queue.h"
#include "recorder/recorder_log.h"
#include "recorder/target_status.h"

namespace longpole {

class SnapshotHook {
 public:
  // Throws UsageError if there is no such program.
  SnapshotHook(const std::string& program, Nanos time_limit, RecorderLog& log);
  SnapshotHook(const SnapshotHook&) = delete;
  SnapshotHook& operator=(const SnapshotHook&) = delete;
  // At shutdown, all runs that are still waiting share a single time limit.
  ~SnapshotHook() { closes_at_ = monotonic_now() + time_limit_; }

  struct Run {
    TargetStatus* target = nullptr;
    std::string snapshot;
    std::string summary;
    std::uint64_t bytes = 0;
    // Called, on any thread, once the files are no longer needed.
    std::function<void(bool was_run)> on_done = [](bool /*was_run*/) {};
  };

  // Never waits.
  void submit(Run run);

 private:
  static constexpr std::size_t kMaxWaiting = 64;
  // The files of waiting runs are kept despite --max-disk, so this bounds how far the folder can exceed it.
  static constexpr std::uint64_t kMaxWaitingBytes = std::uint64_t{1} << 30;

  void perform(const Run& run);
  void skip(const Run& run, std::string_view why);
  void fail(const Run& run, std::string_view what);

  std::string program_;
  Nanos time_limit_;
  RecorderLog& log_;
  std::atomic<Nanos> closes_at_ = kForever;
  std::atomic<std::uint64_t> waiting_bytes_ = 0;
  WorkQueue<Run> runs_{[this](const Run& run) { perform(run); }};
};

}  // namespace longpole
