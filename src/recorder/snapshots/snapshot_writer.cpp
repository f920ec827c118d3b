#include "recorder/snapshots/snapshot_writer.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "io/atomic_file.h"
#include "recorder/snapshots/diagnosis.h"
#include "recorder/snapshots/summary.h"

namespace longpole {
namespace {

// A downstream target answers as soon as its trace has caught up, or gives up on that a little sooner.
constexpr std::chrono::seconds kLongestWaitForCompanions{6};

// Drops the oldest pieces until the trace fits in nine tenths of `max_bytes`. The rest is for the summary.
void fit_to_disk(Snapshot& snapshot, std::uint64_t max_bytes) {
  Pieces& pieces = snapshot.ring.pieces;
  std::uint64_t bytes = 0;
  for (const auto& piece : pieces) bytes += piece->size();
  if (bytes > max_bytes / 10 * 9) snapshot.warnings.add(Warning::snapshot_over_limit);
  while (pieces.size() > 1 && bytes > max_bytes / 10 * 9 && pieces[1]->from <= snapshot.trigger.time) {
    bytes -= pieces.front()->size();
    pieces.erase(pieces.begin());
  }
}

}  // namespace

void SnapshotWriter::submit(TargetStatus& target, Snapshot snapshot, std::vector<Companion> companions) {
  if (snapshot.ring.pieces.empty()) {
    fail(target, snapshot.trigger.reason +
                     ", but no snapshot could be taken: no complete part of the trace has arrived yet");
  } else if (jobs_.count_if([&](const Job& job) { return job.target == &target; }) >= kMaxWaitingForATarget) {
    fail(target, snapshot.trigger.reason + ", but earlier ones still wait for the disk");
  } else {
    jobs_.push({&target, std::move(snapshot), std::move(companions)});
  }
}

void SnapshotWriter::run(Job& job) {
  try {
    write(*job.target, job.snapshot, std::move(job.companions));
  } catch (const std::exception& error) {
    fail(*job.target, error.what());
  }
  malloc_trim(0);  // Explaining needs far more memory than recording does.
}

void SnapshotWriter::fail(TargetStatus& target, const std::string& why) {
  ++target.snapshots_failed;
  log_.warn(target.name, Warning::snapshot_failed, why);
}

void SnapshotWriter::add_companions(Snapshot& snapshot, std::vector<Companion>& companions) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWaitForCompanions;
  for (auto& [target, receipt] : companions) {
    std::string why = "it is not being recorded";
    try {
      if (receipt.wait_until(deadline) == std::future_status::ready) {
        if (Snapshot own = receipt.get(); !own.ring.pieces.empty()) {
          snapshot.downstream.push_back({target->name, target->name, write(*target, own, {})});
          continue;
        }
      }
    } catch (const Error& error) {
      fail(*target, why = error.what());
    } catch (const std::future_error&) {  // NOLINT(bugprone-empty-catch): it is warned of below.
    }
    snapshot.warnings.extend(Warning::downstream_unreachable, fmt::format("{}: {}", target->name, why));
  }
}

std::string SnapshotWriter::write(TargetStatus& target, Snapshot& snapshot,
                                  std::vector<Companion> companions) {
  fit_to_disk(snapshot, store_.max_bytes());
  const std::string stem =
      store_.new_path(snapshot.target, snapshot.wall_time(snapshot.trigger.time), snapshot.trigger.kind)
          .string();
  AtomicFile trace(stem + std::string(snapshot.ring.runtime->trace_extension));
  AtomicFile summary(stem + ".json");

  snapshot.ring.compose(snapshot.ring.pieces, [&](Bytes bytes) { trace.write(bytes); });
  const SnapshotCoverage coverage = coverage_of(snapshot);
  snapshot.ring.pieces.clear();
  // Explaining can take long, or all the memory that there is, and the trace must outlive that.
  const std::uint64_t trace_size = trace.size();
  trace.commit();
  add_companions(snapshot, companions);

  StackTable stacks(snapshot.app_prefixes);
  const Diagnosis diagnosis = diagnose(trace.path(), snapshot, stacks);
  const Summary words = summarize_snapshot(snapshot, coverage, diagnosis, trace.path(), stacks);
  summary.write(as_bytes(words.json));

  const std::uint64_t size = trace_size + summary.size();
  summary.commit();
  pruner_.add(target, trace.path(), hook_ != nullptr);
  ++target.snapshots.at(index_of(snapshot.trigger.kind));

  const std::string text = fmt::format("{}\n  {}\n  {}", printable(snapshot.trigger.reason), words.answer,
                                       printable(trace.path().string()));
  log_.tell(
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
  if (snapshot.trigger.order) snapshot.trigger.order->set_value(trace.path().filename());
  if (hook_ == nullptr) return trace.path();
  hook_->submit({&target, trace.path(), summary.path(), size,
                 [&pruner = pruner_, &target, path = trace.path()](bool was_run) {
                   pruner.release(target, path, was_run);
                 }});
  return trace.path();
}

}  // namespace longpole
