// Decides whether tasks or HTTP requests represent a service's requests, while they are still arriving.
#pragma once

#include <array>
#include <cstdint>

#include "model/request.h"

namespace longpole {

// A Go service with tasks shows each request twice, as a task and as an HTTP request. A task may also be a
// background job, or a step of a request.
class OriginTally {
 public:
  void count(RequestOrigin origin) { ++completed_.at(index_of(origin)); }

  [[nodiscard]] bool stands_for_requests(RequestOrigin origin) const {
    const std::uint64_t tasks = completed_.at(index_of(RequestOrigin::task));
    const std::uint64_t http = completed_.at(index_of(RequestOrigin::http));
    const bool has_task_for_each = tasks > 0 && tasks * kHttpPerBackgroundTask >= http;
    switch (origin) {
      case RequestOrigin::task: return has_task_for_each || http == 0;
      case RequestOrigin::http: return !has_task_for_each;
      case RequestOrigin::subtask: break;
    }
    return tasks + http == 0;
  }

 private:
  std::array<std::uint64_t, kRequestOrigins> completed_{};
};

}  // namespace longpole
