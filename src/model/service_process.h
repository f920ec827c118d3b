#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/ids.h"
#include "model/memory.h"

namespace longpole {

// A running Go or .NET program.
struct ServiceProcess {
  ProcessId pid{};
  const RuntimeTraits* runtime = &kUnknownRuntime;
  std::string version;  // Empty if it cannot be told.
  std::string program;
  std::vector<std::uint16_t> ports;
};

}  // namespace longpole
