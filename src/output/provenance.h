// Where an answer came from.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/memory.h"
#include "model/request.h"
#include "model/trace_extent.h"
#include "model/tracing_report.h"

namespace longpole {

struct Provenance {
  std::string name;  // For a person: a file or a host.
  std::string file;  // For a follow-up command; empty if the recording was not kept.
  TraceExtent extent;
  std::string flags;  // What a follow-up command must repeat, each flag after a space.
  const RuntimeTraits* runtime = &kUnknownRuntime;
  TracingReport tracing;
  // Set if several files were pooled: each file by the tag in its requests' ids, and
  // all files as shell words.
  std::map<std::uint32_t, std::string> pooled_files;
  std::string pooled_arguments;

  [[nodiscard]] const std::string& source_of(RequestId id) const {
    if (const auto pooled = pooled_files.find(id.recording); pooled != pooled_files.end())
      return pooled->second;
    return file.empty() ? name : file;
  }
};

}  // namespace longpole
