// Works out which other services a command is to follow calls into: those that were given, and those that
// were saved with its files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "model/stacks.h"
#include "runtimes/source_options.h"

namespace longpole {

struct DownstreamSource {
  ServiceName name;                    // Without its runtime.
  std::vector<SourceOptions> sources;  // One running service, or files.
};

// `own` are the command's other sources. A source that is one of them, or that came before, is left out with
// a warning, as is one that cannot be looked at. Throws UsageError.
std::vector<DownstreamSource> find_downstream(std::span<const std::string> given,
                                              std::span<const SourceOptions> own, Warnings& warnings);

// Leaves out the files that were saved as the downstream of others in the list.
std::vector<SourceOptions> without_saved_downstream(std::vector<SourceOptions> sources);

}  // namespace longpole
