// Whether the kernel lets us at another process's files, and if not, why.
#pragma once

#include <string>

#include "host/process.h"

namespace longpole {

// Through /proc/PID/root. That takes CAP_SYS_PTRACE, or else its user, its group and all its capabilities.
bool can_see_files_of(const Process& process);

// Whether a path means to it what it means to us.
bool shares_mounts_with(const Process& process);

struct Obstacle {
  std::string cause;  // Reads on from the process's name.
  std::string remedy;
};

// `denied_path` is a file of its whose permissions refused us, or empty if we did not get that far.
Obstacle obstacle_to(const Process& process, const std::string& denied_path);

}  // namespace longpole
