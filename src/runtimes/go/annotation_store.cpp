#include "runtimes/go/annotation_store.h"

#include <algorithm>

namespace longpole::go {
namespace {

constexpr std::size_t kMaxAnnotationsEach = 1000;
constexpr std::size_t kMaxAnnotations = 100'000;
constexpr std::size_t kMaxSpareShelves = 1024;
constexpr std::size_t kMaxSpareBytes = 4096;

}  // namespace

void AnnotationStore::add(RequestId id, const AnnotationView& annotation) {
  const auto [place, is_new] = by_request_.try_emplace({id.subject, id.ordinal});
  Shelf& shelf = place->second;
  if (is_new && !spare_.empty()) {
    shelf = std::move(spare_.back());
    spare_.pop_back();
  }
  if (shelf.entries.size() == kMaxAnnotationsEach || count_ == kMaxAnnotations) {
    warnings_.add(Warning::annotations_dropped);
    return;
  }
  shelf.entries.push_back({annotation.start, annotation.end, annotation.actor,
                           static_cast<std::uint32_t>(shelf.text.size()),
                           static_cast<std::uint32_t>(annotation.name.size()),
                           static_cast<std::uint32_t>(annotation.message.size()), annotation.type});
  shelf.text += annotation.name;
  if (!annotation.message.empty()) shelf.text += annotation.message;
  ++count_;
}

void AnnotationStore::close(RequestId id, const AnnotationView& closing) {
  Shelf* shelf = find(id);
  if (shelf == nullptr) return;
  const auto open = std::find_if(shelf->entries.rbegin(), shelf->entries.rend(), [&](const Entry& entry) {
    if (entry.end != kForever || entry.type != closing.type) return false;
    // A task may end on another goroutine, so it is known by when it began.
    if (closing.type == Annotation::Type::task) return entry.start == closing.start;
    return entry.actor == closing.actor && shelf->name_of(entry) == closing.name;
  });
  if (open != shelf->entries.rend()) open->end = closing.end;
}

std::vector<Annotation> AnnotationStore::take(const Request& request) {
  std::vector<Annotation> annotations;
  const Shelf* shelf = find(request.id);
  if (shelf == nullptr) return annotations;
  annotations.reserve(shelf->entries.size());
  for (const Entry& entry : shelf->entries) {
    annotations.push_back({entry.type, entry.start, std::min(entry.end, request.end), entry.actor,
                           std::string(shelf->name_of(entry)),
                           shelf->text.substr(entry.text + entry.name_size, entry.message_size)});
  }
  release(request.id);
  return annotations;
}

AnnotationStore::Shelf* AnnotationStore::find(RequestId id) {
  const auto place = by_request_.find({id.subject, id.ordinal});
  return place == by_request_.end() ? nullptr : &place->second;
}

void AnnotationStore::release(RequestId id) {
  const auto place = by_request_.find({id.subject, id.ordinal});
  if (place == by_request_.end()) return;
  Shelf& shelf = place->second;
  count_ -= shelf.entries.size();
  if (spare_.size() < kMaxSpareShelves &&
      shelf.text.size() + shelf.entries.size() * sizeof(Entry) <= kMaxSpareBytes) {
    shelf.entries.clear();
    shelf.text.clear();
    spare_.push_back(std::move(shelf));
  }
  by_request_.erase(place);
}

}  // namespace longpole::go
