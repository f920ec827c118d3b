#include "host/cpu_meter.h"

#include <sched.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <limits>
#include <sstream>

namespace longpole {
namespace {

constexpr double kNoQuota = std::numeric_limits<double>::infinity();

double quota_in(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : kNoQuota;
}

// A container sees its own cgroup at the root of the hierarchy; the host sees it somewhere below.
double quota_of(const Process& process) {
  const std::filesystem::path own_top = process.path("root/sys/fs/cgroup");
  double quota = std::min(quota_in(own_top), quota_in(own_top / "cpu"));
  std::istringstream groups(process.read("cgroup"));
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":cpu,") == std::string::npos && line.find(":cpu:") == std::string::npos)
      continue;
    const std::filesystem::path top = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    std::filesystem::path group = line.substr(std::min(line.find('/'), line.size()));
    for (; group.has_relative_path(); group = group.parent_path()) {
      quota = std::min(quota, quota_in(top / group.relative_path()));
    }
  }
  return quota;
}

}  // namespace

Nanos cpu_time_of(const Process& process) {
  clockid_t clock = 0;
  timespec used{};
  if (::clock_getcpuclockid(static_cast<pid_t>(process.pid), &clock) != 0 ||
      ::clock_gettime(clock, &used) != 0)
    return 0;
  return used.tv_sec * kSecond + used.tv_nsec;
}

double cores_allowed(const Process& process) {
  cpu_set_t allowed;
  const bool is_known = ::sched_getaffinity(static_cast<pid_t>(process.pid), sizeof allowed, &allowed) == 0;
  return std::min<double>(is_known ? CPU_COUNT(&allowed) : 1, quota_of(process));
}

}  // namespace longpole
