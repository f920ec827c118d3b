// Where the request finders report. It walks the requests that the analysis asks for, and until then holds
// their annotations.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <utility>
#include <vector>

#include "model/request.h"
#include "runtimes/go/endpoint_table.h"
#include "runtimes/go/path_walker.h"

namespace longpole::go {

class RequestOutlet {
 public:
  RequestOutlet(RequestSink& sink, PathWalker walker, EndpointTable& endpoints, Warnings& warnings)
      : sink_(sink), walker_(std::move(walker)), endpoints_(endpoints), warnings_(warnings) {}

  // `last` is the latest span of the goroutine that ended it.
  void complete(const Request& request, SpanPosition last);
  // For one that the sink has asked for.
  void walk(const Request& request, SpanPosition last);
  // The request will never be complete.
  void abandon(RequestId id) { take_annotations(id); }

  // A region or a task stays open, with its end at kForever, until close_annotation().
  void annotate(RequestId id, const Annotation& annotation);
  void close_annotation(RequestId id, const Annotation& closing);

 private:
  std::vector<Annotation> take_annotations(RequestId id);

  RequestSink& sink_;
  PathWalker walker_;
  EndpointTable& endpoints_;
  Warnings& warnings_;
  boost::unordered_flat_map<std::pair<std::uint64_t, std::uint64_t>, std::vector<Annotation>> annotations_;
  std::size_t annotation_count_ = 0;
};

}  // namespace longpole::go
