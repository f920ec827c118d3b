#include "recorder/recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/text.h"
#include "output/export/metrics_page.h"
#include "recorder/downstream_targets.h"

namespace longpole {

Recorder::Recorder(const RecorderSettings& settings, bool waits_for_targets, RecorderControl& control,
                   RecorderLog& log)
    : control_(control), log_(log), store_(settings.out, settings.max_disk) {
  if (!settings.listen && !settings.token_file.empty())
    throw UsageError("--token-file guards the routes of --listen, which is not given",
                     "Add --listen, or leave it out.");
  SnapshotHook* hook = settings.on_snapshot.empty()
                           ? nullptr
                           : &hook_.emplace(settings.on_snapshot, settings.on_snapshot_timeout, log);
  const RecorderServices services{
      control, log, writer_.emplace(store_, pruner_, log, hook),
      settings.listen ? &reviewer_.emplace(store_.folder(), control.stop, log) : nullptr};
  std::vector<TargetRecorder*> recorders;
  recorders.reserve(settings.targets.size());
  for (const TargetSettings& target : settings.targets)
    recorders.push_back(
        &workers_.emplace_back(target, keep_of(settings.targets, recorders.size()), services).recorder);
  for (std::size_t caller = 0; caller < recorders.size(); ++caller) {
    for (const std::size_t callee : downstream_targets(settings.targets, caller))
      recorders[caller]->add_downstream(*recorders[callee]);
  }
  if (settings.listen) serve(settings, *settings.listen);
  try {
    for (Worker& worker : workers_) {
      ++running_;
      worker.thread = std::thread([this, &worker, waits_for_targets] { run(worker, waits_for_targets); });
    }
  } catch (const std::exception&) {
    // Some threads may have started, and the destructor does not run if the constructor throws.
    finish();
    throw;
  }
}

void Recorder::serve(const RecorderSettings& settings, const ListenAddress& address) {
  std::vector<TargetStatus*> targets;
  std::set<std::string> labels;
  for (Worker& worker : workers_) {
    const std::string& name = targets.emplace_back(&worker.recorder.status())->name;
    if (!labels.insert(label_value(name)).second) {
      throw UsageError(
          fmt::format("two targets are called {}, so their metrics would clash", shell_word(name)),
          "Give each a name of its own in a config file.");
    }
  }
  HttpServer& server = server_.emplace(address);
  const SnapshotAccess access(settings.token_file, server.is_loopback());
  server.start([routes = std::make_shared<Routes>(targets, store_, access)](const HttpRequest& request) {
    return routes->answer(request);
  });
  Warnings warnings;
  if (access.is_closed()) warnings.add(Warning::token_missing);
  log_.tell(
      "listening", "longpole", fmt::format("serving http://{}/metrics", server.address()),
      [&](Json& json) { json.field("address", server.address()); }, warnings);
}

void Recorder::run(Worker& worker, bool waits_for_target) {
  try {
    worker.failure = worker.recorder.run(waits_for_target);
  } catch (const std::exception& error) {
    worker.failure = explain_exception(error);
  }
  worker.recorder.status().is_recording = false;
  worker.recorder.turn_callers_away();
  if (worker.failure && workers_.size() > 1)
    log_.warn(worker.recorder.status().name, Warning::target_not_recorded, worker.failure->what());
  --running_;
}

std::optional<Error> Recorder::finish() {
  control_.stop.raise();
  for (Worker& worker : workers_) {
    if (worker.thread.joinable()) worker.thread.join();
  }
  reviewer_.reset();
  writer_.reset();
  hook_.reset();
  server_.reset();
  const bool all_failed =
      std::ranges::all_of(workers_, [](const Worker& worker) { return worker.failure.has_value(); });
  return all_failed && !workers_.empty() ? workers_.front().failure : std::nullopt;
}

}  // namespace longpole
