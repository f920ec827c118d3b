// Whether the kernel lets us at another process's files, and if not, why.
#pragma once

#include <string>

#include "host/process.h"

namespace longpole {

// Whether we can open /proc/PID/root. That needs CAP_SYS_PTRACE, or else the same user and group as the
// process and all of its capabilities.
bool can_see_files_of(const Process& process);

// Whether the process is in our mount namespace, so that a path names the same file for both.
bool shares_mounts_with(const Process& process);

struct Obstacle {
  std::string cause;  // Follows the process's name in a sentence.
  std::string remedy;
};

// `denied_path` is the file of the process whose permissions refused us, or empty if we did not get that far.
Obstacle obstacle_to(const Process& process, const std::string& denied_path);

}  // namespace longpole
