// Records every target, each on a thread of its own, and serves what is found.
#pragma once

#include <atomic>
#include <list>
#include <optional>
#include <thread>

#include "net/http_server.h"
#include "recorder/server/routes.h"
#include "recorder/snapshots/snapshot_hook.h"
#include "recorder/target_recorder.h"

namespace longpole {

class Recorder {
 public:
  // Throws Error, before any target is touched, if the snapshots have nowhere to go or the port is taken.
  Recorder(const RecorderSettings& settings, bool waits_for_targets, RecorderControl& control,
           RecorderLog& log);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { finish(); }

  [[nodiscard]] bool is_recording() const { return running_ > 0; }
  // Disconnects from the targets and writes pending snapshots. If nothing was ever recorded, returns why.
  std::optional<Error> finish();

 private:
  struct Worker {
    Worker(const TargetSettings& target, Nanos keep, const RecorderServices& services)
        : recorder(target, keep, services) {}

    TargetRecorder recorder;
    std::optional<Error> failure;
    std::thread thread;
  };

  void serve(const RecorderSettings& settings, const ListenAddress& address);
  void run(Worker& worker, bool waits_for_target);

  RecorderControl& control_;
  RecorderLog& log_;
  SnapshotStore store_;
  // The order matters, since each of these members uses those declared before it.
  std::list<Worker> workers_;
  SnapshotPruner pruner_{store_, log_};
  std::optional<SnapshotHook> hook_;
  std::optional<SnapshotWriter> writer_;
  std::optional<Reviewer> reviewer_;
  std::optional<HttpServer> server_;
  std::atomic<int> running_ = 0;
};

}  // namespace longpole
