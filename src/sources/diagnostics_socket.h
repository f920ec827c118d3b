// Finds the socket on which a .NET runtime takes commands, in whichever container and TMPDIR it is.
#pragma once

#include <string>

#include "base/file_descriptor.h"
#include "sources/process.h"

namespace longpole {

class DiagnosticsSocket {
 public:
  // Throws an Error that says why the process cannot be attached to, the paths tried, and the remedy.
  explicit DiagnosticsSocket(pid_t pid);

  // A new connection, which never blocks. Throws Error. Safe to call from several threads.
  [[nodiscard]] FileDescriptor connect() const;

  [[nodiscard]] const Process& process() const { return process_; }

 private:
  Process process_;
  FileDescriptor folder_;
  std::string name_;
  std::string path_;  // For messages.
};

}  // namespace longpole
