// What /proc says of a process. A file that cannot be read counts as empty: processes exit at any moment.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"

namespace longpole {

struct Process {
  ProcessId pid{};
  ProcessId inner_pid{};     // As the process itself knows it, in its own PID namespace.
  ProcessId group_leader{};  // Differs from `pid` if that is a thread's id.
  uid_t user = 0;
  gid_t group = 0;
  std::uint64_t capabilities = 0;  // The permitted set, with a bit for each.
  char state = '?';
  std::string name;
  std::uint64_t start_ticks = 0;  // Since boot. Tells this process from an earlier one with the same id.

  [[nodiscard]] std::string path(std::string_view entry) const;
  // Reads a file in /proc/PID, up to 64 MiB.
  [[nodiscard]] std::string read(std::string_view entry) const;
  // The names in a folder of /proc/PID.
  [[nodiscard]] std::vector<std::string> list(std::string_view entry) const;
  // The variable's value when the process started.
  [[nodiscard]] std::optional<std::string> environment(std::string_view variable) const;
  // "shop", or "dotnet Shop.Api.dll". Never another argument, since those can hold secrets.
  [[nodiscard]] std::string program() const;
  // Whether `wanted` is its program, or the assembly that `dotnet` was given.
  [[nodiscard]] bool is_called(std::string_view wanted) const;
  [[nodiscard]] bool has_exited() const;
  [[nodiscard]] std::uint64_t resident_bytes() const;
};

std::optional<Process> find_process(ProcessId pid);
std::vector<ProcessId> all_process_ids();
std::vector<Process> all_processes();

// In Kubernetes, this is the pod's name.
std::string host_name();

// Throws UsageError.
ProcessId parse_process_id(std::string_view text);

}  // namespace longpole
