// Explains a snapshot that has just been written. A part that the file gives no answer for is left empty.
#pragma once

#include <filesystem>
#include <optional>

#include "queries/latency/latency_query.h"
#include "queries/memory/memory_query.h"
#include "recorder/snapshots/snapshot.h"

namespace longpole {

struct Diagnosis {
  std::optional<LatencyAnswer> latency;
  std::optional<RequestDetail> offender;
  std::vector<SlowRequest::Part> offender_parts;  // Empty if too little detail was recorded.
  std::optional<MemoryAnswer> memory;
  std::optional<MemoryReport> heap_growth;  // Growth since recording began, from a Go heap profile.
  ProcessEvidence process;
  bool is_about_memory = false;
  Warnings warnings;
};

Diagnosis diagnose(const std::filesystem::path& file, const Snapshot& snapshot, StackTable& stacks);

}  // namespace longpole
