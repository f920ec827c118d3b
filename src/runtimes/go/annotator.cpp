#include "runtimes/go/annotator.h"

#include "runtimes/go/http_finder.h"

namespace longpole::go {
namespace {

constexpr std::size_t kMaxTaskNesting = 16;

}  // namespace

void Annotator::add(Event<TracedGoroutine> event, const go_trace::Generation& generation) {
  using go_trace::Type;
  const auto text = [&](std::size_t argument) { return generation.string(event.arguments[argument]); };
  std::uint64_t task = event.arguments[0];
  AnnotationView annotation{Annotation::Type::region, event.time, kForever, event.self->id, {}, {}};
  switch (event.type) {
    case Type::UserTaskBegin:
      annotation.type = Annotation::Type::task;
      annotation.name = text(2);
      task = event.arguments[1];
      break;
    case Type::UserTaskEnd: {
      const TaskFinder::OpenTask* open = tasks_.find(task);
      if (open == nullptr) return;
      annotation.type = Annotation::Type::task;
      annotation.start = open->start;
      task = open->parent;
      break;
    }
    case Type::UserLog:
      annotation = {Annotation::Type::log, event.time, event.time, event.self->id, text(1), text(2)};
      break;
    default: annotation.name = text(1);
  }

  const bool closes = event.type == Type::UserTaskEnd || event.type == Type::UserRegionEnd;
  if (closes) annotation.end = event.time;
  const auto file_under = [&](RequestId owner) {
    closes ? store_.close(owner, annotation) : store_.add(owner, annotation);
  };
  for (std::size_t depth = 0; task != 0 && depth < kMaxTaskNesting; ++depth) {
    const TaskFinder::OpenTask* open = tasks_.find(task);
    if (open == nullptr) break;
    file_under({task, 0});
    task = open->parent;
  }
  if (const auto request = HttpFinder::request_of(*event.self)) file_under(*request);
}

}  // namespace longpole::go
