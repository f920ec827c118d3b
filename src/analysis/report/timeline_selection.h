// Keeps as much of one recording as a timeline viewer can load: the slowest requests first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/latency/latency_report.h"
#include "model/activity.h"
#include "model/memory.h"

namespace longpole {

struct SelectedTimeline {
  std::string name;
  const RuntimeTraits* runtime = &kUnknownRuntime;
  std::vector<RequestDetail> requests;  // Slowest first.
  std::vector<Activity> activities;
  std::vector<Collection> collections;
  WallTime start{};  // What the times count from; zero if that is not known.
  std::uint64_t requests_left_out = 0;
  std::uint64_t steps_left_out = 0;  // Of a request that is kept, but is larger than the room by itself.
  std::uint64_t activities_left_out = 0;
  std::uint64_t collections_left_out = 0;
};

// Cuts the timelines down to `room` collections in total. The newest stay, since a recording tends to
// end with its incident.
void keep_newest_collections(std::span<SelectedTimeline> timelines, std::size_t room);

// Add all requests before any activities.
class TimelineSelection final : public ActivitySink {
 public:
  // `room` limits the spans kept for requests and their paths, and separately the activities.
  TimelineSelection(std::string name, const RuntimeTraits& runtime, std::size_t room,
                    std::size_t collection_room)
      : timeline_{std::move(name), &runtime}, room_(room), collection_room_(collection_room) {}

  void add(const RequestDetail& detail);
  // Counts a request that is known to be too fast to keep.
  void leave_out_request() { ++timeline_.requests_left_out; }
  // The collection's time counts from `start`, which must be the same in every call.
  void add(const Collection& collection, WallTime start);
  // If there are too many activities, it keeps those on the kept requests' goroutines during those requests.
  // If there are no requests, it keeps the newest.
  void on_activity(const Activity& activity) override;
  SelectedTimeline finish();

 private:
  void keep_only_involved();
  [[nodiscard]] bool is_involved(const Activity& activity) const;

  SelectedTimeline timeline_;
  std::size_t room_;
  std::size_t collection_room_;
  std::size_t oldest_activity_ = 0;  // The next to be overwritten.
  std::size_t request_spans_ = 0;
  bool is_choosy_ = false;
  // Maps an actor and a start time to an end time. An actor's spans do not overlap.
  std::map<std::pair<ActorId, Nanos>, Nanos> involved_;
};

}  // namespace longpole
