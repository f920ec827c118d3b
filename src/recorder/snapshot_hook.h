// Runs the --on-snapshot program for each snapshot, one at a time, on a thread of its own.
#pragma once

#include <atomic>
#include <string>

#include "base/work_queue.h"
#include "recorder/news.h"
#include "recorder/target_status.h"

namespace longpole {

class SnapshotHook {
 public:
  // Throws UsageError if there is no such program.
  SnapshotHook(const std::string& program, Nanos time_limit, NewsDesk& news);
  SnapshotHook(const SnapshotHook&) = delete;
  SnapshotHook& operator=(const SnapshotHook&) = delete;
  // The runs that are waiting get one time limit between them.
  ~SnapshotHook() { closes_at_ = monotonic_now() + time_limit_; }

  // Never waits.
  void submit(TargetStatus& target, const std::string& snapshot, const std::string& summary);

 private:
  static constexpr std::size_t kMaxWaiting = 64;

  struct Run {
    TargetStatus* target = nullptr;
    std::string snapshot;
    std::string summary;
  };

  void perform(const Run& run);
  void fail(const Run& run, std::string_view what);

  std::string program_;
  Nanos time_limit_;
  NewsDesk& news_;
  std::atomic<Nanos> closes_at_ = kForever;
  WorkQueue<Run> runs_{[this](const Run& run) { perform(run); }};
};

}  // namespace longpole
