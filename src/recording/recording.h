#pragma once

#include <memory>
#include <string>

#include "io/spool.h"
#include "model/host_evidence.h"

namespace longpole {

// Bytes that can be read any number of times.
struct Recording {
  std::string name;              // For messages.
  std::string lasting_file;      // For a follow-up command; empty if the bytes will be gone.
  std::shared_ptr<Spool> spool;  // Holds the bytes, unless they are read from that file.
  HostFeed host;                 // Set unless the kernel's evidence is to be looked for beside that file.

  [[nodiscard]] std::string path() const { return spool ? spool->path() : lasting_file; }
};

}  // namespace longpole
