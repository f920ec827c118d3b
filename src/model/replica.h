// Which copy of a service a recording is of.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/id.h"

namespace longpole {

// `none` unless recordings of several replicas are pooled.
enum class ReplicaId : std::uint16_t { none };

struct Replicas {
  std::vector<std::string> names{""};  // By ReplicaId.
  std::vector<ReplicaId> of_file;
  // The replicas are known to be different processes, and not one process at different times.
  bool are_distinct = false;
};

}  // namespace longpole
