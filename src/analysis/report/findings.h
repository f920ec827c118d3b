// All the answers that one source gives, for a page. Each part has its own stack table, as the command that
// gives the same answer does.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/memory/memory_report.h"
#include "analysis/report/endpoint_detail.h"
#include "base/answer_or.h"
#include "base/warnings.h"
#include "model/snapshot_note.h"
#include "model/trace_extent.h"
#include "model/tracing_report.h"

namespace longpole {

struct LatencyFindings {
  std::shared_ptr<const StackTable> stacks;
  LatencyReport report;
  std::vector<EndpointDetail> details;  // For each of the report's endpoints.
  std::vector<Nanos> shifts;            // Where each recording begins, when they are laid end to end.
  TraceExtent extent;
  TracingReport tracing;
  std::map<std::uint32_t, std::string> pooled_files;
  Warnings warnings;
};

struct MemoryFindings {
  std::shared_ptr<const StackTable> stacks;
  MemoryReport report;
  MemoryOrigin origin;
  Warnings warnings;
};

struct ProfileFindings {
  std::shared_ptr<const StackTable> stacks;
  Profile profile;
  Warnings warnings;
};

struct Findings {
  std::string name;
  std::string description;         // "a Go trace".
  std::vector<std::string> files;  // For a follow-up command; empty if the recording was not kept.
  std::string downstream_flags;    // What `latency` needs beside those files, each flag after a space.
  const RuntimeTraits* runtime = nullptr;  // Null if the source does not say.
  std::vector<SnapshotNote> snapshots;     // Newest first.

  std::optional<LatencyFindings> latency;
  std::optional<NoAnswer> no_latency;  // Why a trace gave no latency answer.
  std::optional<MemoryFindings> memory;
  std::optional<MemoryFindings> heap_profile;  // Taken from a live Go service while it was traced.
  std::vector<ProfileFindings> profiles;
  Warnings warnings;  // About the recording itself.
};

}  // namespace longpole
