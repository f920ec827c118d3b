#include "runtimes/go/requests/annotator.h"

namespace longpole::go {
namespace {

constexpr std::size_t kMaxTaskNesting = 16;

}  // namespace

void Annotator::add(go_trace::Type type, Nanos time, TracedGoroutine& self, std::uint64_t task,
                    std::uint64_t second, std::uint64_t third) {
  using go_trace::Type;
  AnnotationView annotation{Annotation::Type::region, time, kForever, as_actor(self.id), {}, {}};
  switch (type) {
    case Type::UserTaskBegin:
      annotation.type = Annotation::Type::task;
      annotation.name = generation_->string(third);
      task = second;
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
      annotation = {Annotation::Type::log,     time, time, as_actor(self.id), generation_->string(second),
                    generation_->string(third)};
      break;
    default: annotation.name = generation_->string(second);
  }

  const bool closes = type == Type::UserTaskEnd || type == Type::UserRegionEnd;
  if (closes) annotation.end = time;
  const auto file_on = [&](AnnotationStore::Shelf& shelf) {
    closes ? AnnotationStore::close(shelf, annotation) : store_.add(shelf, annotation);
  };
  for (std::size_t depth = 0; task != 0 && depth < kMaxTaskNesting; ++depth) {
    AnnotationStore::Shelf* shelf = store_.find({task, 0});
    if (shelf == nullptr) {
      const TaskFinder::OpenTask* open = tasks_.find(task);
      if (open == nullptr) break;
      shelf = &store_.open({task, 0});
      shelf->parent_task = open->parent;
    }
    file_on(*shelf);
    task = shelf->parent_task;
  }
  if (const TracedGoroutine* server = self.server()) {
    const RequestId request = server->request_id();
    AnnotationStore::Shelf* shelf = store_.find(request);
    file_on(shelf != nullptr ? *shelf : store_.open(request));
  }
}

}  // namespace longpole::go
