// Passes on only the requests that overlap a range of time.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "analysis/latency/recorded_time.h"
#include "model/request.h"

namespace longpole {

class RequestRange final : public RequestSink {
 public:
  // An offset counts from the start of the first recording.
  RequestRange(std::optional<Moment> since, std::optional<Moment> until, RequestSink& next)
      : since_(since), until_(until), next_(next) {}

  [[nodiscard]] bool wants_annotations() const override { return next_.wants_annotations(); }
  void set_origin(Nanos origin) override { next_.set_origin(origin); }
  // Throws Error if a time of day is asked of a recording that has no wall clock.
  void set_wall_start(std::optional<WallTime> start) override;
  void name_endpoint(EndpointId endpoint, std::string_view name) override {
    next_.name_endpoint(endpoint, name);
  }
  void label_next(const RequestLabels& labels) override { next_.label_next(labels); }
  bool offer(const Request& request) override { return overlaps(request) && next_.offer(request); }
  bool offer_partial(const Request& request) override {
    return overlaps(request) && next_.offer_partial(request);
  }
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override {
    next_.take(request, path, std::move(annotations));
  }
  RequestTimeline* wanted_timeline() override { return next_.wanted_timeline(); }
  void end_stretch(Nanos from, Nanos until) override;

  [[nodiscard]] bool left_all_out() const { return has_left_out_ && !has_passed_on_; }

 private:
  bool overlaps(const Request& request);

  std::optional<Moment> since_;
  std::optional<Moment> until_;
  RequestSink& next_;
  RecordedTime recorded_;
  // The range, in the time of the recording being read.
  Nanos from_ = -kForever;
  Nanos to_ = kForever;
  bool has_left_out_ = false;
  bool has_passed_on_ = false;
};

}  // namespace longpole
