#pragma once

#include <vector>

#include "model/service_process.h"

namespace longpole {

// Sorted by process id. Reads /proc and connects to nothing.
std::vector<ServiceProcess> list_service_processes();

}  // namespace longpole
