// Splits sources by service. A recorder with several targets puts all their snapshots in one folder, and
// snapshots of two runtimes cannot be pooled.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtimes/source_options.h"

namespace longpole {

struct Service {
  std::string name;  // The recorder's name for the target, or the runtime's name if some files have none.
  std::vector<SourceOptions> sources;
};

// Sorted by name. Empty unless the sources are files of several runtimes.
std::vector<Service> split_by_service(std::span<const SourceOptions> sources);

}  // namespace longpole
