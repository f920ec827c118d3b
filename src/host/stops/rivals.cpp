#include "host/stops/rivals.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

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

}  // namespace

bool Rivals::is_due(Nanos now, bool has_waits) const {
  return now - scanned_at_ >= std::max(has_waits ? kSoonestScan : kLatestScan, kRestPerScanCost * cost_);
}

void Rivals::scan(Nanos now, const cpu_set_t& cpus) {
  const Nanos began = own_thread_cpu_time();
  const HostLoad load = load_on(cpus);
  std::int64_t of_others = load.busy_ticks - std::exchange(busy_ticks_, load.busy_ticks);
  const std::map<ProcessId, std::int64_t> before = std::exchange(ticks_, {});
  std::map<std::string, std::int64_t> by_command;
  for (const ProcessId pid : all_process_ids()) {
    const TaskStat stat(CounterFile(Process{pid}.path("stat")).read());
    const auto known = before.find(pid);
    const std::int64_t used = (ticks_[pid] = stat.cpu_ticks) - (known == before.end() ? 0 : known->second);
    if (pid == process_.pid) {
      of_others -= used;
    } else if (!load.has_other_cpus || CPU_ISSET(stat.last_cpu, &cpus)) {
      by_command[stat.name] += used;
    }
  }
  const auto most = std::ranges::max_element(by_command, {}, [](const auto& each) { return each.second; });
  const bool has_leader = !before.empty() && most != by_command.end() && 2 * most->second >= of_others;
  leader_ = has_leader ? most->first : "";
  leader_time_ = has_leader ? most->second * kSecond / ::sysconf(_SC_CLK_TCK) : 0;
  scanned_at_ = now;
  cost_ = own_thread_cpu_time() - began;
}

}  // namespace longpole
