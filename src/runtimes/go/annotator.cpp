#include "runtimes/go/annotator.h"

#include "runtimes/go/http_finder.h"

namespace longpole::go {
namespace {

constexpr std::size_t kMaxTaskNesting = 16;

}  // namespace

void Annotator::add(Event<TracedGoroutine> event, const go_trace::Generation& generation) {
  using go_trace::Type;
  const auto text = [&](std::size_t argument) {
    return std::string(generation.string(event.arguments[argument]));
  };
  std::uint64_t task = event.arguments[0];
  Annotation annotation{Annotation::Type::region, event.time, kForever, event.self->id, {}, {}};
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
  for (const RequestId owner : owners(task, *event.self)) {
    if (closes) {
      outlet_.close_annotation(owner, annotation);
    } else {
      outlet_.annotate(owner, annotation);
    }
  }
}

std::vector<RequestId> Annotator::owners(std::uint64_t task, const TracedGoroutine& goroutine) const {
  std::vector<RequestId> owners;
  for (const auto* open = tasks_.find(task); open != nullptr && owners.size() < kMaxTaskNesting;) {
    owners.push_back({task, 0});
    task = open->parent;
    open = tasks_.find(task);
  }
  if (const auto request = HttpFinder::request_of(goroutine)) owners.push_back(*request);
  return owners;
}

}  // namespace longpole::go
