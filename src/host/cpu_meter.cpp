#include "host/cpu_meter.h"

#include <algorithm>
#include <ctime>

#include "host/cgroup.h"

namespace longpole {
namespace {

Nanos time_on(clockid_t clock) {
  timespec used{};
  return ::clock_gettime(clock, &used) == 0 ? used.tv_sec * kSecond + used.tv_nsec : 0;
}

}  // namespace

Nanos cpu_time_of(const Process& process) {
  clockid_t clock = 0;
  return ::clock_getcpuclockid(static_cast<pid_t>(process.pid), &clock) == 0 ? time_on(clock) : 0;
}

Nanos own_thread_cpu_time() {
  return time_on(CLOCK_THREAD_CPUTIME_ID);
}

cpu_set_t cpus_allowed(const Process& process) {
  cpu_set_t allowed{};
  ::sched_getaffinity(static_cast<pid_t>(process.pid), sizeof allowed, &allowed);
  return allowed;
}

double cores_allowed(const Process& process) {
  const cpu_set_t allowed = cpus_allowed(process);
  double cores = std::max(1, CPU_COUNT(&allowed));
  for (const auto& folder : Cgroups(process).folders("cpu")) cores = std::min(cores, quota_in(folder).cpus());
  return cores;
}

}  // namespace longpole
