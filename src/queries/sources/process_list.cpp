#include "queries/sources/process_list.h"

#include "base/error.h"
#include "host/process_runtime.h"

namespace longpole {

std::vector<ServiceProcess> list_service_processes() {
  const std::vector<Process> processes = all_processes();
  if (processes.empty()) throw Error("/proc shows no processes", "Mount it: mount -t proc proc /proc");
  std::vector<ServiceProcess> services;
  for (const Process& process : processes) {
    const auto dotnet = dotnet_version(process);
    const auto version = dotnet ? dotnet : go_version(process);
    if (!version) continue;
    services.push_back({process.pid, dotnet ? Runtime::dotnet : Runtime::go, *version, process.program(),
                        listening_ports(process)});
  }
  return services;
}

}  // namespace longpole
