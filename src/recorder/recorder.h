// Records every target, each on a thread of its own.
#pragma once

#include <atomic>
#include <list>
#include <optional>
#include <thread>

#include "recorder/target_recorder.h"

namespace longpole {

class Recorder {
 public:
  // Throws Error, before any target is touched, if the snapshots have nowhere to go.
  Recorder(const RecorderSettings& settings, bool waits_for_targets, RecorderControl& control,
           NewsDesk& news);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { finish(); }

  [[nodiscard]] bool is_recording() const { return running_ > 0; }
  // Lets go of the targets and writes what is due. Returns why nothing was ever recorded, if so.
  std::optional<Error> finish();

 private:
  struct Worker {
    Worker(const TargetSettings& target, RecorderControl& control, SnapshotWriter& writer, NewsDesk& news)
        : recorder(target, control, writer, news) {}

    TargetRecorder recorder;
    std::optional<Error> failure;
    std::thread thread;
  };

  RecorderControl& control_;
  SnapshotStore store_;
  std::optional<SnapshotWriter> writer_;
  std::list<Worker> workers_;
  std::atomic<int> running_ = 0;
};

}  // namespace longpole
