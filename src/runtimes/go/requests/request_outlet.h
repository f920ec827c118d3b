// Where the request finders report. It walks the requests that the analysis asks for, and until then holds
// their annotations.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "model/request.h"
#include "paths/standstill.h"
#include "runtimes/go/requests/annotation_store.h"
#include "runtimes/go/requests/endpoint_table.h"
#include "runtimes/go/walk/path_walker.h"

namespace longpole::go {

class RequestOutlet {
 public:
  RequestOutlet(RequestSink& sink, PathWalker walker, EndpointTable& endpoints, Warnings& warnings)
      : sink_(sink), walker_(std::move(walker)), endpoints_(endpoints), annotations_(warnings) {}

  // The request has ended, but may have begun earlier than the trace.
  void finished(const Request& request, Trail trail);
  // If this returns true, call walk_unfinished() next.
  bool offer_unfinished(const Request& request);
  void walk_unfinished(const Request& request, Trail trail, Standstill& standstill, Chain known_holders);
  // A goroutine's wait has just ended. If that was for a call, the sink is shown the call.
  void show_call(SpanPosition wait);
  // Nothing more will be told of the request.
  void abandon(RequestId id) { annotations_.forget(id); }

  // Offers the requests that were put off. Until then, history must be kept from earliest_start() on.
  void catch_up();
  [[nodiscard]] Nanos earliest_start() const { return earliest_put_off_; }

  AnnotationStore& annotations() { return annotations_; }

 private:
  void offer(const Request& request, Trail trail);
  void hand_over(const Request& request, Trail trail, const Path& path);

  RequestSink& sink_;
  PathWalker walker_;
  EndpointTable& endpoints_;
  AnnotationStore annotations_;
  std::uint64_t offered_ = 0;
  std::array<Nanos, 5> slowest_{};  // Of the requests that were walked, in no order.
  std::uint64_t extra_steps_ = 0;   // What their walks count for, beyond their own steps.
  std::vector<std::pair<Request, Trail>> put_off_;
  Nanos earliest_put_off_ = kForever;
};

}  // namespace longpole::go
