#include "runtimes/go/request_outlet.h"

#include "runtimes/go/scene_gatherer.h"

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
  if (Scene* scene = sink_.wanted_scene())
    *scene = gather_scene(walker_.history(), request, trail.last, path);
  sink_.take(request, path, annotations_.take(request));
}

}  // namespace longpole::go
