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
  std::uint64_t activities_left_out = 0;
  std::uint64_t collections_left_out = 0;
};

// Leaves them `room` collections in all. The newest stay, since a recording tends to end with its incident.
void keep_newest_collections(std::span<SelectedTimeline> timelines, std::size_t room);

// Give it the requests before the activities.
class TimelineSelection final : public ActivitySink {
 public:
  // `room` is the most spans to keep of requests and their paths, and as many again of activities.
  TimelineSelection(std::string name, const RuntimeTraits& runtime, std::size_t room,
                    std::size_t collection_room)
      : timeline_{std::move(name), &runtime}, room_(room), collection_room_(collection_room) {}

  void add(const RequestDetail& detail);
  // Its time counts from `start`, which is the same in every call.
  void add(const Collection& collection, WallTime start);
  // If there are too many, only those on the kept requests' goroutines, during those requests, stay.
  // Without requests, the newest do.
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
  // For each actor, from when until when, without overlaps.
  std::map<std::pair<ActorId, Nanos>, Nanos> involved_;
};

}  // namespace longpole
