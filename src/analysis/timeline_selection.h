// Keeps as much of one recording as a timeline viewer can load: the slowest requests first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "analysis/latency_report.h"
#include "model/activity.h"
#include "model/memory.h"

namespace longpole {

struct SelectedTimeline {
  std::string name;
  Runtime runtime = Runtime::go;
  std::vector<RequestDetail> requests;  // Slowest first.
  std::vector<Activity> activities;
  std::vector<Collection> collections;
  std::uint64_t requests_left_out = 0;
  std::uint64_t activities_left_out = 0;
};

// Give it the requests before the activities.
class TimelineSelection final : public ActivitySink {
 public:
  // `room` is the most spans to keep of requests and their paths, and as many again of each of the rest.
  TimelineSelection(std::string name, Runtime runtime, std::size_t room)
      : timeline_{std::move(name), runtime}, room_(room) {}

  void add(const RequestDetail& detail);
  void add(const Collection& collection);
  // If there are too many, only those on the kept requests' goroutines, during those requests, stay.
  void on_activity(const Activity& activity) override;
  SelectedTimeline finish();

 private:
  void keep_only_involved();
  [[nodiscard]] bool is_involved(const Activity& activity) const;

  SelectedTimeline timeline_;
  std::size_t room_;
  std::size_t request_spans_ = 0;
  bool is_choosy_ = false;
  // For each actor, from when until when, without overlaps.
  std::map<std::pair<std::uint64_t, Nanos>, Nanos> involved_;
};

}  // namespace longpole
