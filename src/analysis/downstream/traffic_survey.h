// Reads one service's recordings into traffic logs, and keeps the paths that a caller may be followed into.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
#include <string>
#include <vector>

#include "analysis/downstream/path_store.h"
#include "base/stop_flag.h"

namespace longpole {

class TrafficSurvey final : public RequestSink {
 public:
  struct Limits {
    std::size_t requests = 1'500'000;  // Those of later seconds are left out.
    std::size_t calls = 30'000;        // For each recording. Beyond that, only some slices of time are kept.
    std::size_t segments = 500'000;  // Beyond that, the paths of slow requests and of a few others are kept.
  };

  TrafficSurvey(ServiceId service, std::vector<std::string> app_prefixes, Limits limits)
      : service_(service), limits_(limits), stacks_(std::move(app_prefixes)) {}

  // Each recording is read between these two. One that is not ended is dropped.
  // If given, `enough` is raised once there are more calls than can be kept, and the rest need not be read.
  void begin_recording(StopFlag* enough = nullptr);
  void end_recording(const RequestCatalog& catalog, const TracingReport& tracing);

  [[nodiscard]] StackTable& stacks() { return stacks_; }
  [[nodiscard]] const StackTable& stacks() const { return stacks_; }
  [[nodiscard]] const PathStore& paths() const { return paths_; }
  [[nodiscard]] const std::deque<TrafficLog>& logs() const { return logs_; }

  void set_origin(Nanos origin) override { log_.origin = origin; }
  void set_wall_start(std::optional<WallTime> start) override { log_.wall_start = start; }
  void label_next(const RequestLabels& labels) override;
  bool offer(const Request& request) override;
  bool offer_partial(const Request& request) override;
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;
  void end_stretch(Nanos from, Nanos until) override;
  [[nodiscard]] bool wants_calls() const override { return true; }
  bool offer_call(Nanos began) override { return is_in_kept_slice(began); }
  void take_call(const OutgoingCall& call) override { add_call(call, false); }

 private:
  using DurationCounts = std::array<std::uint32_t, 64>;  // By the number of bits in the duration.

  bool is_worth_walking(const Request& request);
  void add_call(const OutgoingCall& call, bool is_open);
  void thin_calls();
  void drop_repeats();
  [[nodiscard]] bool is_in_kept_slice(Nanos time) const;

  ServiceId service_;
  Limits limits_;
  StackTable stacks_;
  PathStore paths_{stacks_};
  std::deque<TrafficLog> logs_;
  std::size_t requests_ = 0;
  std::vector<DurationCounts> durations_;  // By endpoint.

  // These describe the recording being read.
  TrafficLog log_;
  std::uint64_t trace_ = 0;
  Nanos full_at_ = kForever;
  StopFlag* enough_ = nullptr;
  Nanos first_call_ = kForever;
  boost::unordered_flat_map<Nanos, SentCall> calls_;                      // By when they began.
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> known_sites_;   // By stack and text.
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> site_numbers_;  // By key.
};

}  // namespace longpole
