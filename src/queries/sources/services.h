// A recorder with several targets puts all their snapshots in one folder. Those of two runtimes cannot be
// pooled.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtimes/source_options.h"

namespace longpole {

struct Service {
  std::string name;  // The recorder's for its target; or the runtime's, for files that do not all have one.
  std::vector<SourceOptions> sources;
};

// By name. Empty unless the sources are files of several runtimes.
std::vector<Service> split_by_service(std::span<const SourceOptions> sources);

}  // namespace longpole
