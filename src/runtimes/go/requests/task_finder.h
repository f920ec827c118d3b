// Follows runtime/trace tasks. One may be a request of its own, the mark of a server's request, or only a
// step.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <string_view>

#include "runtimes/go/requests/clock_guard.h"
#include "runtimes/go/requests/endpoint_table.h"
#include "runtimes/go/requests/served_requests.h"
#include "runtimes/go/walk/traced_goroutine.h"

namespace longpole::go {

class TaskFinder {
 public:
  enum class Role : std::uint8_t {
    alone,       // No server's request is around it.
    message,     // It lies in a stream.
    mark,        // It names the request that it began in, and is reported with that.
    outlasting,  // The user's mark of a request that has been answered. The task goes on in its place.
    step         // It is part of a request, or a call to another service.
  };

  struct OpenTask {
    Nanos start = 0;
    std::uint64_t parent = 0;
    GoroutineId goroutine{};  // The goroutine that began it.
    EndpointId endpoint{};
    Role role = Role::alone;
    bool is_from_library = false;  // As OpenTelemetry's are.
    std::uint8_t children = 0;     // It stops counting at a server's number.

    // A task for the whole server has the requests' tasks under it.
    [[nodiscard]] bool may_be_request() const {
      return role != Role::mark && role != Role::step && children < kChildrenOfAServer;
    }
  };

  // With `joins_servers` false, every task is alone.
  TaskFinder(const StackTraitsTable& traits, Streams& streams, EndpointTable& endpoints,
             ServedRequests& served, RequestOutlet& outlet, ClockGuard& clock, Warnings& warnings,
             bool joins_servers)
      : traits_(traits),
        streams_(streams),
        endpoints_(endpoints),
        served_(served),
        outlet_(outlet),
        clock_(clock),
        warnings_(warnings),
        joins_servers_(joins_servers) {}

  struct Beginning {
    std::uint64_t id = 0;
    std::uint64_t parent = 0;
    std::string_view name;
    Nanos time = 0;
    StackId stack{};
  };

  void begin(const Beginning& task, TracedGoroutine& self);
  void end(std::uint64_t id, Nanos now, TracedGoroutine& ender);
  void abandon_begun_before(Nanos time);
  void forget(std::uint64_t id);

  // Gives a request what its mark says of it.
  void apply_mark(std::uint64_t id, ServedRequest& served) const;
  // The request is over. Returns false if its mark goes on, and will be reported in its place.
  bool end_mark(std::uint64_t id, const ServedRequest& served);

  [[nodiscard]] Request so_far(std::uint64_t id, const OpenTask& task, Nanos now) const;
  // The kind of task that a goroutine is in, if it stands further down a function that begins one.
  [[nodiscard]] std::optional<EndpointId> task_around(StackId stack) const;

  [[nodiscard]] const OpenTask* find(std::uint64_t id) const;
  [[nodiscard]] std::size_t open_count() const { return open_.size(); }
  // kForever if none is open.
  [[nodiscard]] Nanos earliest_start() const;

  template <class Visit>
  void for_each_open(Visit visit) const {
    for (const auto& [id, task] : open_) visit(id, task);
  }

 private:
  struct Ending {
    Nanos time = 0;
    Trail trail = kNoSpan;
  };
  struct Site {
    std::uint32_t line = 0;
    EndpointId endpoint{};
  };

  Role role_of(const Beginning& task, TracedGoroutine& self, const OpenTask* parent);
  [[nodiscard]] bool can_mark(const Beginning& task) const;
  void abandon_older_half();

  const StackTraitsTable& traits_;
  Streams& streams_;
  EndpointTable& endpoints_;
  ServedRequests& served_;
  RequestOutlet& outlet_;
  ClockGuard& clock_;
  Warnings& warnings_;
  bool joins_servers_;
  boost::unordered_flat_map<std::uint64_t, OpenTask> open_;
  boost::unordered_flat_map<std::uint64_t, Ending> ended_marks_;  // Until their requests end too.
  boost::unordered_flat_map<FunctionId, Site> sites_;             // Where tasks that are alone begin.
  StackId last_site_{};
};

}  // namespace longpole::go
