#include "queries/sources/process_list.h"

#include "base/error.h"
#include "host/listeners.h"
#include "runtimes/registry.h"

namespace longpole {

std::vector<ServiceProcess> list_service_processes() {
  const std::vector<Process> processes = all_processes();
  if (processes.empty()) throw Error("/proc shows no processes", "Mount it: mount -t proc proc /proc");
  std::vector<ServiceProcess> services;
  for (const Process& process : processes) {
    for (const Runtime* runtime : all_runtimes()) {
      const std::optional<std::string> version = runtime->version_of(process);
      if (!version) continue;
      services.push_back(
          {process.pid, &runtime->traits(), *version, process.program(), listening_ports(process)});
      break;
    }
  }
  return services;
}

}  // namespace longpole
