// Passes on only the requests that overlap a range of time.
#pragma once

#include <optional>

#include "analysis/latency/recorded_time.h"
#include "model/forwarding_sink.h"

namespace longpole {

class RequestRange final : public ForwardingSink {
 public:
  // An offset counts from the start of the first recording.
  RequestRange(std::optional<Moment> since, std::optional<Moment> until, RequestSink& next)
      : ForwardingSink(next), since_(since), until_(until) {}

  // Throws Error if a time of day is asked of a recording that has no wall clock.
  void set_wall_start(std::optional<WallTime> start) override;
  bool offer(const Request& request) override { return overlaps(request) && next().offer(request); }
  bool offer_partial(const Request& request) override {
    return overlaps(request) && next().offer_partial(request);
  }
  void end_stretch(Nanos from, Nanos until) override;

  [[nodiscard]] bool left_all_out() const { return has_left_out_ && !has_passed_on_; }

 private:
  bool overlaps(const Request& request);

  std::optional<Moment> since_;
  std::optional<Moment> until_;
  RecordedTime recorded_;
  // The range, in the time of the recording being read.
  Nanos from_ = -kForever;
  Nanos to_ = kForever;
  bool has_left_out_ = false;
  bool has_passed_on_ = false;
};

}  // namespace longpole
