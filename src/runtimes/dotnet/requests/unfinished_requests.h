// Says where each request stands that is still open where a stretch of the trace ends, and who holds it up.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "paths/standstill.h"
#include "runtimes/dotnet/requests/flow_tracker.h"
#include "runtimes/dotnet/walk/path_walker.h"

namespace longpole::dotnet {

struct OpenRequest {
  Request request;  // It ends where the stretch does.
  std::uint64_t activity = 0;
  std::span<const StepId> awaits;  // Oldest first. Some may be over.
  std::string_view url_path;
  bool may_be_stream = false;  // It asked to become a WebSocket.
};

using OpenRequestVisitor = std::function<void(const OpenRequest&)>;

class UnfinishedRequests {
 public:
  // The awaits must have their stacks by now.
  UnfinishedRequests(History& history, const FlowTracker& flows, RequestSink& sink, Warnings& warnings,
                     Nanos from, Nanos until);

  // Call this for all of them, and then offer() for each.
  void note(const OpenRequest& open);
  void offer(const OpenRequest& open);
  // No event shows a request that began before the trace, but a sample shows a thread that it blocks.
  // `endpoint_for` is given the name of the handler. Returns how many there are.
  std::uint64_t offer_earlier(const std::function<EndpointId(std::string_view)>& endpoint_for);

 private:
  struct Wait {
    Link state;
    StepId last{};
    ClientCallId call{};
    ThreadId thread{};  // Set if the request holds it.
  };

  [[nodiscard]] Wait wait_of(const OpenRequest& open) const;
  [[nodiscard]] Wait innermost_await(std::span<const StepId> awaits) const;
  [[nodiscard]] Link state_of(ThreadId thread) const;
  [[nodiscard]] bool is_idle(const Link& state) const;
  [[nodiscard]] ThreadId owner_awaited_by(ThreadId thread) const;
  [[nodiscard]] std::vector<Link> owners_awaited_by(ThreadId thread) const;
  void hand_over(Request request, const Wait& wait, std::string_view url_path);

  History& history_;
  RequestSink& sink_;
  PathWalker walker_;
  Nanos from_;
  Nanos until_;
  Standstill standstill_;
  std::map<ThreadId, ThreadState> standing_;
  std::map<ThreadId, FlowTracker::HeldThread> held_;
  boost::unordered_flat_map<std::uint64_t, ThreadId> thread_of_;  // By activity.
  boost::unordered_flat_map<std::uint64_t, StepId> queued_;       // The same.
  // Where one of an endpoint's older requests waits. It stands in for those whose steps are forgotten.
  std::map<EndpointId, std::pair<Nanos, Link>> oldest_known_;
};

}  // namespace longpole::dotnet
