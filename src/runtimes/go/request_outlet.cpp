#include "runtimes/go/request_outlet.h"

#include <algorithm>

#include "runtimes/go/scene_gatherer.h"

namespace longpole::go {
namespace {

constexpr std::size_t kMaxAnnotationsEach = 1000;
constexpr std::size_t kMaxAnnotations = 100'000;

}  // namespace

void RequestOutlet::complete(const Request& request, SpanPosition last) {
  endpoints_.count_complete(request.endpoint);
  if (sink_.offer(request)) {
    walk(request, last);
  } else {
    abandon(request.id);
  }
}

void RequestOutlet::walk(const Request& request, SpanPosition last) {
  std::vector<Annotation> annotations = take_annotations(request.id);
  for (Annotation& annotation : annotations) annotation.end = std::min(annotation.end, request.end);
  const Path& path = walker_.walk(last, request.start, request.end);
  if (Scene* scene = sink_.wanted_scene()) *scene = gather_scene(walker_.history(), request, last, path);
  sink_.take(request, path, std::move(annotations));
}

void RequestOutlet::annotate(RequestId id, const Annotation& annotation) {
  std::vector<Annotation>& held = annotations_[{id.subject, id.ordinal}];
  if (held.size() == kMaxAnnotationsEach || annotation_count_ == kMaxAnnotations) {
    warnings_.add(Warning::annotations_dropped);
    return;
  }
  held.push_back(annotation);
  ++annotation_count_;
}

void RequestOutlet::close_annotation(RequestId id, const Annotation& closing) {
  const auto held = annotations_.find({id.subject, id.ordinal});
  if (held == annotations_.end()) return;
  const auto open =
      std::find_if(held->second.rbegin(), held->second.rend(), [&](const Annotation& candidate) {
        if (candidate.end != kForever || candidate.type != closing.type) return false;
        // A task may end on another goroutine, so it is known by when it began.
        if (closing.type == Annotation::Type::task) return candidate.start == closing.start;
        return candidate.actor == closing.actor && candidate.name == closing.name;
      });
  if (open != held->second.rend()) open->end = closing.end;
}

std::vector<Annotation> RequestOutlet::take_annotations(RequestId id) {
  if (annotations_.empty()) return {};
  const auto held = annotations_.find({id.subject, id.ordinal});
  if (held == annotations_.end()) return {};
  std::vector<Annotation> annotations = std::move(held->second);
  annotations_.erase(held);
  annotation_count_ -= annotations.size();
  return annotations;
}

}  // namespace longpole::go
