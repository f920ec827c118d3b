// Finds the socket on which a .NET runtime takes commands, in whichever container and TMPDIR it is.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/file_descriptor.h"
#include "host/process.h"

namespace longpole::dotnet {

class DiagnosticsSocket {
 public:
  // Throws an Error that says why the process cannot be attached to, the paths tried, and the remedy.
  explicit DiagnosticsSocket(ProcessId pid);
  // For a process that we cannot see, as from a sidecar: the socket itself, or a folder with one that
  // answers.
  explicit DiagnosticsSocket(const std::filesystem::path& place);

  // A new connection, which never blocks. Throws Error. Safe to call from several threads.
  [[nodiscard]] FileDescriptor connect() const;

  // The pid is zero if the process cannot be seen.
  [[nodiscard]] const Process& process() const { return process_; }
  // The process that listens on the socket, if it is in our PID namespace.
  [[nodiscard]] std::optional<Process> listener() const;
  // For messages: "process 42".
  [[nodiscard]] std::string owner() const;
  [[nodiscard]] bool has_exited() const;

 private:
  Process process_;
  FileDescriptor folder_;
  std::string name_;
  std::string path_;  // For messages.
};

// Whether the path is a diagnostics socket, or a folder with one in it.
bool has_diagnostics_socket(const std::string& path);

}  // namespace longpole::dotnet
