#include "recorder/snapshot_writer.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "recorder/diagnosis.h"
#include "recorder/summary.h"
#include "sources/atomic_file.h"

namespace longpole {
namespace {

// The oldest pieces give way, and a tenth is left for the summary.
void fit_to_disk(Snapshot& snapshot, std::uint64_t max_bytes) {
  Pieces& pieces = snapshot.footage.pieces;
  std::uint64_t bytes = 0;
  for (const auto& piece : pieces) bytes += piece->size();
  if (bytes > max_bytes / 10 * 9) snapshot.warnings.add(Warning::snapshot_over_limit);
  while (pieces.size() > 1 && bytes > max_bytes / 10 * 9 && pieces[1]->from <= snapshot.trigger.time) {
    bytes -= pieces.front()->size();
    pieces.erase(pieces.begin());
  }
}

}  // namespace

SnapshotWriter::SnapshotWriter(const SnapshotStore& store, NewsDesk& news)
    : store_(store), news_(news), thread_([this] { work(); }) {}

SnapshotWriter::~SnapshotWriter() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void SnapshotWriter::submit(Snapshot snapshot) {
  const std::scoped_lock lock(mutex_);
  if (snapshot.footage.pieces.empty()) {
    news_.warn(snapshot.target, Warning::snapshot_failed,
               snapshot.trigger.reason + ", but nothing whole is in memory");
  } else if (std::ranges::count(waiting_, snapshot.target, &Snapshot::target) >=
             std::ptrdiff_t{kMaxWaitingForATarget}) {
    news_.warn(snapshot.target, Warning::snapshot_failed,
               snapshot.trigger.reason + ", but earlier ones still wait for the disk");
  } else {
    waiting_.push_back(std::move(snapshot));
    changed_.notify_one();
  }
}

void SnapshotWriter::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    Snapshot snapshot = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    try {
      write(snapshot);
    } catch (const std::exception& error) {
      news_.warn(snapshot.target, Warning::snapshot_failed, error.what());
    }
    malloc_trim(0);  // Explaining needs far more memory than recording does.
  }
}

void SnapshotWriter::write(Snapshot& snapshot) {
  fit_to_disk(snapshot, store_.max_bytes());
  const std::string stem =
      store_.new_path(snapshot.target, snapshot.wall_time(snapshot.trigger.time), snapshot.trigger.kind)
          .string();
  AtomicFile trace(stem + (snapshot.footage.runtime == Runtime::go ? ".trace" : ".nettrace"));
  AtomicFile summary(stem + ".json");

  snapshot.footage.compose(snapshot.footage.pieces, [&](Bytes bytes) { trace.write(bytes); });
  const Coverage coverage = coverage_of(snapshot);
  snapshot.footage.pieces.clear();

  StackTable stacks(snapshot.app_prefixes);
  const Diagnosis diagnosis = diagnose(trace.readable_path(), snapshot, stacks);
  const Summary words = summarize_snapshot(snapshot, coverage, diagnosis, trace.path(), stacks);
  summary.write(as_bytes(words.json));

  // Both reach the disk first, so that they appear together.
  trace.sync();
  summary.sync();
  trace.commit();
  summary.commit();
  store_.prune(trace.path());

  const std::string text = fmt::format("{}\n  {}\n  {}", printable(snapshot.trigger.reason), words.answer,
                                       printable(trace.path().string()));
  news_.tell(
      "snapshot", snapshot.target, text,
      [&](Json& json) {
        json.field("path", trace.path().string());
        json.field("summary", summary.path().string());
        json.field("trigger", name_of(snapshot.trigger.kind));
        json.field("reason", snapshot.trigger.reason);
        json.field("answer", words.answer);
        json.field("folded_triggers", snapshot.folded_triggers);
      },
      snapshot.warnings);
}

}  // namespace longpole
