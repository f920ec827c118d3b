// How far a service's calls could be followed into the services that were given with it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/request.h"

namespace longpole {

// Each share is of the time that a service waits for its HTTP and gRPC calls. Of very many calls, only a
// sample is counted.
struct DownstreamReport {
  struct Callee {
    ServiceId id{};
    ServiceName name;
    HostReport host;
    PoolPeak pool;
    std::uint64_t matched_calls = 0;  // From any of the services.
    double share = 0;                 // Of the first service's waiting. Zero if only others call it.
    Nanos transit = 0;                // There and back, in a usual call.
    // How far its wall clock is ahead of its caller's. Nothing if either trace has no wall clock.
    std::optional<Nanos> clock_offset;
  };
  // Calls that none of the given services served.
  struct MissingCallee {
    ServiceId caller{};
    std::string function;
    std::string call;  // The host and path, if they are known.
    double share = 0;
  };

  std::uint64_t calls = 0;
  std::uint64_t matched_calls = 0;
  double matched_share = 0;
  double doubtful_share = 0;
  double unrecorded_share = 0;  // The callee was not being recorded at the time.
  std::vector<Callee> callees;  // Those that some call was matched to.
  std::vector<MissingCallee> missing;

  // Null for the first service.
  [[nodiscard]] const Callee* find(ServiceId id) const {
    for (const Callee& callee : callees) {
      if (callee.id == id) return &callee;
    }
    return nullptr;
  }
};

}  // namespace longpole
