// Runs all targets' reviews on one thread, so that the metrics never hold up a target's reader or a snapshot.
#pragma once

#include <filesystem>
#include <memory>

#include "base/stop_flag.h"
#include "base/work_queue.h"
#include "recorder/recorder_log.h"
#include "recorder/server/target_review.h"

namespace longpole {

class Reviewer {
 public:
  struct Job {
    std::shared_ptr<TargetReview> review;
    std::string target;
    RingSnapshot ring_snapshot;
    std::size_t repeated = 0;
  };

  // The data under review is written briefly to a nameless file in `folder`.
  Reviewer(const std::filesystem::path& folder, const StopFlag& stop, RecorderLog& log)
      : scratch_(folder / ".longpole-review"), stop_(stop), log_(log) {}

  [[nodiscard]] bool has_waiting(const std::shared_ptr<TargetReview>& review) const {
    return jobs_.count_if([&](const Job& job) { return job.review == review; }) > 0;
  }
  void submit(Job job) { jobs_.push(std::move(job)); }

 private:
  void run(const Job& job);

  std::filesystem::path scratch_;
  const StopFlag& stop_;
  RecorderLog& log_;
  bool has_failed_ = false;
  WorkQueue<Job> jobs_{[this](const Job& job) { run(job); }};
};

}  // namespace longpole
