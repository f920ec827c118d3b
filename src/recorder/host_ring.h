// Keeps the kernel's evidence of a target for as far back as the ring has its trace.
#pragma once

#include <memory>

#include "recorder/target_status.h"
#include "recording/ring/ring.h"
#include "runtimes/host_watch.h"

namespace longpole {

// One for each connection, since the next may be to another process.
class HostRing {
 public:
  HostRing(Target& target, const HostOptions& options, TargetStatus& status, Warnings& warnings);

  // `now` is on the clock of the ring's pieces.
  void follow(const Ring& ring, Nanos now);
  // Empty if the process cannot be seen.
  [[nodiscard]] HostFeed snapshot() const;

 private:
  std::shared_ptr<HostMonitor> monitor_;
  TargetStatus& status_;
  Nanos throttled_before_;
  Nanos next_trim_ = 0;
};

}  // namespace longpole
