#include "runtimes/go/requests/annotation_store.h"

#include <algorithm>

namespace longpole::go {
namespace {

constexpr std::size_t kMaxAnnotationsEach = 1000;
constexpr std::size_t kMaxAnnotations = 100'000;
constexpr std::size_t kMaxSpareShelves = 1024;
constexpr std::size_t kMaxSpareBytes = 4096;

}  // namespace

AnnotationStore::Shelf& AnnotationStore::open(RequestId id) {
  if (spare_.empty()) spare_.push_back(std::make_unique<Shelf>());
  Shelf& shelf = *(by_request_[{id.subject, id.ordinal}] = std::move(spare_.back()));
  spare_.pop_back();
  shelf.owner_ = id;
  recent_[id.subject % recent_.size()] = &shelf;
  return shelf;
}

void AnnotationStore::add(Shelf& shelf, const AnnotationView& annotation) {
  if (shelf.entries_.size() == kMaxAnnotationsEach || count_ == kMaxAnnotations) {
    warnings_.add(Warning::annotations_dropped);
    return;
  }
  // Filled in place: a copy would have to wait for the stores that had just built it.
  Shelf::Entry& entry = shelf.entries_.emplace_back();
  entry.start = annotation.start;
  entry.end = annotation.end;
  entry.actor = annotation.actor;
  entry.text = static_cast<std::uint32_t>(shelf.text_.size());
  entry.name_size = static_cast<std::uint32_t>(annotation.name.size());
  entry.message_size = static_cast<std::uint32_t>(annotation.message.size());
  entry.type = annotation.type;
  shelf.text_ += annotation.name;
  if (!annotation.message.empty()) shelf.text_ += annotation.message;
  ++count_;
}

void AnnotationStore::close(Shelf& shelf, const AnnotationView& closing) {
  for (auto entry = shelf.entries_.rbegin(); entry != shelf.entries_.rend(); ++entry) {
    if (entry->end != kForever || entry->type != closing.type) continue;
    // A task may end on another goroutine, so it is known by when it began.
    if (closing.type == Annotation::Type::task
            ? entry->start == closing.start
            : entry->actor == closing.actor && shelf.name_of(*entry) == closing.name) {
      entry->end = closing.end;
      return;
    }
  }
}

std::vector<Annotation> AnnotationStore::take(const Request& request) {
  std::vector<Annotation> annotations;
  const Shelf* shelf = find(request.id);
  if (shelf == nullptr) return annotations;
  annotations.reserve(shelf->entries_.size());
  for (const Shelf::Entry& entry : shelf->entries_) {
    annotations.push_back({entry.type, entry.start, std::min(entry.end, request.end), entry.actor,
                           std::string(shelf->name_of(entry)),
                           shelf->text_.substr(entry.text + entry.name_size, entry.message_size)});
  }
  release(request.id);
  return annotations;
}

AnnotationStore::Shelf* AnnotationStore::search(RequestId id) {
  const auto place = by_request_.find({id.subject, id.ordinal});
  return place == by_request_.end() ? nullptr : recent_[id.subject % recent_.size()] = place->second.get();
}

void AnnotationStore::release(RequestId id) {
  const auto place = by_request_.find({id.subject, id.ordinal});
  if (place == by_request_.end()) return;
  Shelf& shelf = *place->second;
  count_ -= shelf.entries_.size();
  if (Shelf*& recent = recent_[id.subject % recent_.size()]; recent == &shelf) recent = nullptr;
  if (spare_.size() < kMaxSpareShelves &&
      shelf.text_.size() + shelf.entries_.size() * sizeof(Shelf::Entry) <= kMaxSpareBytes) {
    shelf.entries_.clear();
    shelf.text_.clear();
    spare_.push_back(std::move(place->second));
  }
  by_request_.erase(place);
}

}  // namespace longpole::go
