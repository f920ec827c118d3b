#include "host/stops/rivals.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <utility>
#include <vector>

#include "host/counter_file.h"
#include "host/cpu_meter.h"

namespace longpole {
namespace {

constexpr Nanos kSoonestScan = 250 * kMillisecond;
constexpr Nanos kLatestScan = 2 * kSecond;
constexpr Nanos kRestPerScanCost = 250;

struct HostLoad {
  std::int64_t busy_ticks = 0;
  bool has_other_cpus = false;
};

// This counts the processes that we cannot see too, and those that have come and gone.
HostLoad load_on(const cpu_set_t& cpus) {
  HostLoad load;
  std::ifstream lines("/proc/stat");
  for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
    if (line.starts_with("cpu ")) continue;
    if (CPU_ISSET(number_after(line, "cpu"), &cpus)) {
      load.busy_ticks += number_at(line, 1) + number_at(line, 2) + number_at(line, 3);
    } else {
      load.has_other_cpus = true;
    }
  }
  return load;
}

// The share of a CPU that a process gets while the service wants it too. Each step of nice is worth a
// quarter.
double share_against_service(std::int64_t nicer_by) {
  return 1 / (1 + std::pow(1.25, nicer_by));
}

}  // namespace

// A job of low priority fills a CPU's idle time and gives way to the service, so its ticks count for little.
CpuUse leading_rival(std::span<const CpuUse> uses, std::int64_t busy_ticks) {
  struct Sum {
    double weight = 0;
    std::int64_t ticks = 0;
  };
  std::map<std::string, Sum> by_command;
  double total = 0;
  std::int64_t unseen = busy_ticks;
  for (const CpuUse& use : uses) {
    const double weight = static_cast<double>(use.ticks) * share_against_service(use.nicer_by);
    Sum& sum = by_command[use.command];
    sum = {sum.weight + weight, sum.ticks + use.ticks};
    total += weight;
    unseen -= use.ticks;
  }
  total += static_cast<double>(std::max<std::int64_t>(0, unseen)) * share_against_service(0);
  const auto most =
      std::ranges::max_element(by_command, {}, [](const auto& each) { return each.second.weight; });
  if (most == by_command.end() || 2 * most->second.weight < total) return {};
  return {most->first, most->second.ticks};
}

bool Rivals::is_due(Nanos now, bool has_waits) const {
  return now - scanned_at_ >= std::max(has_waits ? kSoonestScan : kLatestScan, kRestPerScanCost * cost_);
}

void Rivals::scan(Nanos now, const cpu_set_t& cpus) {
  const Nanos began = own_thread_cpu_time();
  const HostLoad load = load_on(cpus);
  std::int64_t of_others = load.busy_ticks - std::exchange(busy_ticks_, load.busy_ticks);
  const std::map<ProcessId, std::int64_t> before = std::exchange(ticks_, {});
  const TaskStat own(process_.read("stat"));
  const std::string own_cgroups = process_.read("cgroup");
  std::vector<CpuUse> uses;
  for (const ProcessId pid : all_process_ids()) {
    const TaskStat stat(CounterFile(Process{pid}.path("stat")).read());
    const auto known = before.find(pid);
    const std::int64_t used = (ticks_[pid] = stat.cpu_ticks) - (known == before.end() ? 0 : known->second);
    if (pid == process_.pid) {
      of_others -= used;
    } else if (used > 0 && (!load.has_other_cpus || CPU_ISSET(stat.last_cpu, &cpus))) {
      // The kernel shares a CPU out among cgroups and sessions first, and only within one by nice values.
      const bool is_ranked_by_nice =
          stat.nice != own.nice && stat.session == own.session && Process{pid}.read("cgroup") == own_cgroups;
      uses.push_back({stat.name, used, is_ranked_by_nice ? stat.nice - own.nice : 0});
    }
  }
  const CpuUse leader = before.empty() ? CpuUse{} : leading_rival(uses, of_others);
  leader_ = leader.command;
  leader_time_ = leader.ticks * kSecond / ::sysconf(_SC_CLK_TCK);
  scanned_at_ = now;
  cost_ = own_thread_cpu_time() - began;
}

}  // namespace longpole
