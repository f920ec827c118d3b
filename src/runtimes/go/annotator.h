// Files regions, logs and subtasks under the requests that they belong to.
#pragma once

#include "formats/go_trace/generation.h"
#include "runtimes/go/request_outlet.h"
#include "runtimes/go/sequencer.h"
#include "runtimes/go/task_finder.h"
#include "runtimes/go/traced_goroutine.h"

namespace longpole::go {

class Annotator {
 public:
  Annotator(const TaskFinder& tasks, RequestOutlet& outlet) : tasks_(tasks), store_(outlet.annotations()) {}

  // For an event of runtime/trace. The end of a task must come here before it goes to the TaskFinder.
  void add(Event<TracedGoroutine> event, const go_trace::Generation& generation);

 private:
  const TaskFinder& tasks_;
  AnnotationStore& store_;
};

}  // namespace longpole::go
