#include "runtimes/host_watch.h"

#include <fmt/format.h>

#include <utility>

namespace longpole {

namespace {

std::optional<Process> process_behind(Target& target, const HostOptions& options, Warnings& warnings) {
  if (options.mode == HostMode::off) return std::nullopt;
  std::optional<Process> process = options.pid ? find_process(*options.pid) : target.local_process(warnings);
  if (options.pid && process) process = find_process(process->group_leader);
  if (options.pid && !process) {
    throw Error(fmt::format("--host-pid names process {}, and there is none that can be seen", *options.pid),
                "`longpole ps` lists the services that run here.");
  }
  return process;
}

}  // namespace

std::optional<Process> process_to_measure(Target& target, const HostOptions& options, Warnings& warnings) {
  Warnings of_host;
  std::optional<Process> process = process_behind(target, options, of_host);
  if (of_host.has(Warning::host_unseen)) warnings.add(Warning::rss_unseen);
  return process;
}

std::shared_ptr<HostMonitor> watch_host(Target& target, const HostOptions& options, Warnings& warnings) {
  std::optional<Process> process = process_behind(target, options, warnings);
  return process ? std::make_shared<HostMonitor>(std::move(*process), options.mode == HostMode::automatic)
                 : nullptr;
}

HostFeed live_feed(std::shared_ptr<HostMonitor> monitor) {
  if (!monitor) return {};
  return [monitor = std::move(monitor)](Nanos since) { return monitor->evidence(since); };
}

}  // namespace longpole
