#include "host/cgroup.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <limits>
#include <sstream>

#include "base/text.h"
#include "host/counter_file.h"

namespace longpole {

namespace fs = std::filesystem;

Cgroups::Cgroups(const Process& process)
    : Cgroups(process.pid, process.read("cgroup"), {"/sys/fs/cgroup", process.path("root/sys/fs/cgroup")}) {}

// A sidecar has a folder of the same name for its own cgroup, so a name proves nothing.
bool Cgroups::is_member_of(const fs::path& folder) const {
  std::ifstream members(folder / "cgroup.procs");
  return std::find(std::istream_iterator<pid_t>(members), {}, static_cast<pid_t>(pid_)) !=
         std::istream_iterator<pid_t>();
}

std::vector<fs::path> Cgroups::folders(std::string_view controller) const {
  fs::path group;
  fs::path hierarchy;  // Empty in version 2, which has only one.
  std::istringstream lines(membership_);
  for (std::string id, names, path;
       std::getline(lines, id, ':') && std::getline(lines, names, ':') && std::getline(lines, path);) {
    if (contains("," + names + ",", fmt::format(",{},", controller))) {
      hierarchy = controller;
    } else if (!names.empty() || !hierarchy.empty()) {
      continue;
    }
    group = fs::path(path).relative_path();
  }

  for (const fs::path& mount : mounts_) {
    const fs::path top = mount / hierarchy;
    // A group outside our own namespace has a path that climbs above the top.
    if (!group.empty() && *group.begin() != ".." && is_member_of(top / group)) {
      std::vector<fs::path> found;
      for (; !group.empty(); group = group.parent_path()) found.push_back(top / group);
      found.push_back(top);
      return found;
    }
    // A container has its own group at the top.
    if (is_member_of(top)) return {top};
  }
  return {};
}

double CpuQuota::cpus() const {
  return time == 0 ? std::numeric_limits<double>::infinity()
                   : static_cast<double>(time) / static_cast<double>(period);
}

CpuQuota quota_in(const fs::path& folder) {
  const auto text_of = [&](const char* name) { return CounterFile(folder / name).read(); };
  std::string both = text_of("cpu.max");
  if (both.empty()) both = text_of("cpu.cfs_quota_us") + " " + text_of("cpu.cfs_period_us");
  const CpuQuota quota{number_at(both, 0) * kMicrosecond, number_at(both, 1) * kMicrosecond};
  return quota.time > 0 && quota.period > 0 ? quota : CpuQuota{};
}

}  // namespace longpole
