#pragma once

#include <utility>
#include <vector>

#include "model/request.h"

namespace longpole {

// Passes everything on to another sink. A sink that stands in front of another overrides what it changes.
class ForwardingSink : public RequestSink {
 public:
  explicit ForwardingSink(RequestSink& next) : next_(next) {}

  [[nodiscard]] bool wants_annotations() const override { return next_.wants_annotations(); }
  void set_origin(Nanos origin) override { next_.set_origin(origin); }
  void set_wall_start(std::optional<WallTime> start) override { next_.set_wall_start(start); }
  void name_endpoint(EndpointId endpoint, std::string_view name) override {
    next_.name_endpoint(endpoint, name);
  }
  void label_next(const RequestLabels& labels) override { next_.label_next(labels); }
  bool offer(const Request& request) override { return next_.offer(request); }
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override {
    next_.take(request, path, std::move(annotations));
  }
  RequestTimeline* wanted_timeline() override { return next_.wanted_timeline(); }
  [[nodiscard]] bool wants_calls() const override { return next_.wants_calls(); }
  bool offer_call(Nanos began) override { return next_.offer_call(began); }
  void take_call(const OutgoingCall& call) override { next_.take_call(call); }
  bool offer_partial(const Request& request) override { return next_.offer_partial(request); }
  void end_stretch(Nanos from, Nanos until) override { next_.end_stretch(from, until); }
  [[nodiscard]] Nanos overdue_after() const override { return next_.overdue_after(); }
  void note_overdue(const Request& so_far) override { next_.note_overdue(so_far); }

 protected:
  [[nodiscard]] RequestSink& next() const { return next_; }

 private:
  RequestSink& next_;
};

}  // namespace longpole
