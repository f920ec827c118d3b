// The one check before a command writes: no output may be one of its inputs, or another output.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "runtimes/source_options.h"

namespace longpole {

// Each is empty if it was not given. --save is among the sources' options.
struct OutputPaths {
  std::string result;  // -o, in place of standard output.
  std::string log;
  std::uint64_t older_logs = 0;
};

// `sources` has folders expanded, and is not empty. With downstream services, --save writes their files too.
// Throws UsageError.
void guard_outputs(const OutputPaths& paths, std::span<const SourceOptions> sources,
                   bool has_downstream = false);

}  // namespace longpole
