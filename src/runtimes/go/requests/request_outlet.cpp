#include "runtimes/go/requests/request_outlet.h"

#include "runtimes/go/walk/timeline_gatherer.h"

namespace longpole::go {

void RequestOutlet::complete(const Request& request, Trail trail) {
  endpoints_.count_complete(request.endpoint);
  if (sink_.offer(request)) {
    walk(request, trail);
  } else {
    abandon(request.id);
  }
}

void RequestOutlet::walk(const Request& request, Trail trail) {
  const Path& path = walker_.walk(trail, request.start, request.end);
  if (RequestTimeline* timeline = sink_.wanted_timeline())
    *timeline = gather_timeline(walker_.history(), walker_.traits(), request, trail.last, path);
  sink_.take(request, path, annotations_.take(request));
}

}  // namespace longpole::go
