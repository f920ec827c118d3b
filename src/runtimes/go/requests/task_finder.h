// Finds requests that the service marked as runtime/trace tasks.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string_view>

#include "runtimes/go/requests/clock_guard.h"
#include "runtimes/go/requests/endpoint_table.h"
#include "runtimes/go/requests/request_outlet.h"
#include "runtimes/go/walk/traced_goroutine.h"

namespace longpole::go {

class TaskFinder {
 public:
  struct OpenTask {
    Nanos start = 0;
    std::uint64_t parent = 0;
    EndpointId endpoint{};
    GoroutineId goroutine{};  // The goroutine that began it.
  };

  TaskFinder(EndpointTable& endpoints, RequestOutlet& outlet, ClockGuard& clock, Warnings& warnings)
      : endpoints_(endpoints), outlet_(outlet), clock_(clock), warnings_(warnings) {}

  void begin(std::uint64_t id, std::uint64_t parent, std::string_view name, Nanos now, GoroutineId goroutine);
  void end(std::uint64_t id, Nanos now, const TracedGoroutine& ender);
  void abandon_begun_before(Nanos time);

  [[nodiscard]] const OpenTask* find(std::uint64_t id) const;
  [[nodiscard]] std::size_t open_count() const { return open_.size(); }
  // kForever if none is open.
  [[nodiscard]] Nanos earliest_start() const;

  void forget(std::uint64_t id) {
    open_.erase(id);
    outlet_.abandon({id, 0});
  }

  template <class Visit>
  void for_each_open(Visit visit) const {
    for (const auto& [id, task] : open_) visit(id, task);
  }

 private:
  void abandon_older_half();

  EndpointTable& endpoints_;
  RequestOutlet& outlet_;
  ClockGuard& clock_;
  Warnings& warnings_;
  boost::unordered_flat_map<std::uint64_t, OpenTask> open_;
};

}  // namespace longpole::go
