// Finds a process's cgroups, in version 1 or 2, from the host or from another container.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "host/process.h"

namespace longpole {

class Cgroups {
 public:
  explicit Cgroups(const Process& process);
  // `membership` is the text of /proc/PID/cgroup, and `mounts` are the places where the hierarchies may be.
  Cgroups(ProcessId pid, std::string membership, std::vector<std::filesystem::path> mounts)
      : pid_(pid), membership_(std::move(membership)), mounts_(std::move(mounts)) {}

  // The process's own folder for that controller, and then the parents that can be seen. Empty if its own
  // cannot be.
  [[nodiscard]] std::vector<std::filesystem::path> folders(std::string_view controller) const;

 private:
  [[nodiscard]] bool is_member_of(const std::filesystem::path& folder) const;

  ProcessId pid_;
  std::string membership_;
  std::vector<std::filesystem::path> mounts_;
};

struct CpuQuota {
  Nanos time = 0;  // In each period. Zero if there is no limit.
  Nanos period = 0;

  [[nodiscard]] double cpus() const;  // Infinite if there is no limit.
};

CpuQuota quota_in(const std::filesystem::path& folder);

}  // namespace longpole
