// The JSON file beside a snapshot, which holds the snapshot's diagnosis.
#pragma once

#include <filesystem>
#include <string>

#include "recorder/snapshots/diagnosis.h"
#include "recorder/snapshots/snapshot.h"

namespace longpole {

// What the summary needs to know about a snapshot's pieces after they have been freed.
struct SnapshotCoverage {
  Nanos from = 0;
  Nanos until = 0;
  Level level = Level::light;
  const RuntimeTraits* runtime = &kUnknownRuntime;
};

SnapshotCoverage coverage_of(const Snapshot& snapshot);

struct Summary {
  std::string answer;  // One printable sentence.
  std::string json;
};

Summary summarize_snapshot(const Snapshot& snapshot, const SnapshotCoverage& coverage,
                           const Diagnosis& diagnosis, const std::filesystem::path& trace,
                           const StackTable& stacks);

}  // namespace longpole
