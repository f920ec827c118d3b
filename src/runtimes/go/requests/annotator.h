// Files regions, logs and subtasks under the requests that they belong to.
#pragma once

#include "runtimes/go/requests/request_outlet.h"
#include "runtimes/go/requests/task_finder.h"
#include "runtimes/go/walk/traced_goroutine.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

class Annotator {
 public:
  Annotator(const TaskFinder& tasks, RequestOutlet& outlet) : tasks_(tasks), store_(outlet.annotations()) {}

  void begin_generation(const go_trace::Generation& generation) { generation_ = &generation; }
  // For an event of runtime/trace, with its first three arguments. The end of a task must come here before it
  // goes to the TaskFinder.
  void add(go_trace::Type type, Nanos time, TracedGoroutine& self, std::uint64_t task, std::uint64_t second,
           std::uint64_t third);

 private:
  const TaskFinder& tasks_;
  AnnotationStore& store_;
  const go_trace::Generation* generation_ = nullptr;
};

}  // namespace longpole::go
