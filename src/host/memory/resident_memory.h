// What the kernel says of a process's memory, and of the room that is left for it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "host/process.h"
#include "model/footprint/process_evidence.h"

namespace longpole {

class ResidentMemory {
 public:
  explicit ResidentMemory(const Process& process);
  // `cgroups` are the folders of its memory controller, its own first.
  ResidentMemory(Process process, std::vector<std::filesystem::path> cgroups)
      : process_(std::move(process)), cgroups_(std::move(cgroups)) {}

  // Fills in the kernel's figures. They stay zero once the process has gone.
  void read(ProcessReading& reading) const;
  // The file whose mappings have grown the most since the first call, if by much. Otherwise empty.
  std::string find_growing_file();
  // The lowest limit among its cgroups. Zero if there is none.
  [[nodiscard]] std::uint64_t limit() const;
  // How much more it can take before its container or the machine runs out.
  [[nodiscard]] std::uint64_t headroom() const;

 private:
  Process process_;
  std::vector<std::filesystem::path> cgroups_;
  std::map<std::string, std::uint64_t> first_files_;
};

// How much more this process can allocate, within its address space, its container and the machine. It is
// huge if none of those is known.
std::uint64_t own_memory_room();

}  // namespace longpole
