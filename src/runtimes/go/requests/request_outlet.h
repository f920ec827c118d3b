// Where the request finders report. It walks the requests that the analysis asks for, and until then holds
// their annotations.
#pragma once

#include <utility>

#include "model/request.h"
#include "runtimes/go/requests/annotation_store.h"
#include "runtimes/go/requests/endpoint_table.h"
#include "runtimes/go/walk/path_walker.h"

namespace longpole::go {

class RequestOutlet {
 public:
  RequestOutlet(RequestSink& sink, PathWalker walker, EndpointTable& endpoints, Warnings& warnings)
      : sink_(sink), walker_(std::move(walker)), endpoints_(endpoints), annotations_(warnings) {}

  void complete(const Request& request, Trail trail);
  // Walks a request that the sink has asked for.
  void walk(const Request& request, Trail trail);
  // The request will never be complete.
  void abandon(RequestId id) { annotations_.forget(id); }

  AnnotationStore& annotations() { return annotations_; }

 private:
  RequestSink& sink_;
  PathWalker walker_;
  EndpointTable& endpoints_;
  AnnotationStore annotations_;
};

}  // namespace longpole::go
