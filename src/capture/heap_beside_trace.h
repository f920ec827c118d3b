// Follows a Go service's heap profile as `memory` does, on a thread of its own, while the service is traced.
#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "analysis/findings.h"
#include "base/stop_flag.h"
#include "sources/go_endpoint.h"

namespace longpole {

class HeapBesideTrace {
 public:
  HeapBesideTrace(const GoEndpoint& endpoint, const std::vector<std::string>& app_prefixes,
                  const StopFlag& stop);
  HeapBesideTrace(const HeapBesideTrace&) = delete;
  HeapBesideTrace& operator=(const HeapBesideTrace&) = delete;
  ~HeapBesideTrace() { stop_.raise(); }

  // Waits a little for the collections that the profile still needs. If it cannot be had, a warning says why.
  std::optional<MemoryFindings> finish(Warnings& warnings);

 private:
  StopFlag stop_;
  std::future<MemoryFindings> findings_;
};

}  // namespace longpole
