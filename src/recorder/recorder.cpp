#include "recorder/recorder.h"

#include <algorithm>

namespace longpole {

Recorder::Recorder(const RecorderSettings& settings, bool waits_for_targets, RecorderControl& control,
                   NewsDesk& news)
    : control_(control), store_(settings.out, settings.max_disk) {
  SnapshotWriter& writer = writer_.emplace(store_, news);
  for (const TargetSettings& target : settings.targets) workers_.emplace_back(target, control, writer, news);
  for (Worker& worker : workers_) {
    ++running_;
    worker.thread = std::thread([this, &worker, &news, waits_for_targets] {
      try {
        worker.failure = worker.recorder.run(waits_for_targets);
      } catch (const std::exception& error) {
        worker.failure = Error(error.what(), "This is a fault in longpole. Please report it.");
      }
      if (worker.failure && workers_.size() > 1)
        news.warn(worker.recorder.name(), Warning::target_not_recorded, worker.failure->what());
      --running_;
    });
  }
}

std::optional<Error> Recorder::finish() {
  control_.stop.raise();
  for (Worker& worker : workers_) {
    if (worker.thread.joinable()) worker.thread.join();
  }
  writer_.reset();
  const bool all_failed =
      std::ranges::all_of(workers_, [](const Worker& worker) { return worker.failure.has_value(); });
  return all_failed && !workers_.empty() ? workers_.front().failure : std::nullopt;
}

}  // namespace longpole
