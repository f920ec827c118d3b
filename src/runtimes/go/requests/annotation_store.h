// The regions, subtasks and logs of open requests. Few requests are ever asked for theirs, so holding one
// allocates nothing once the store is warm.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/warnings.h"
#include "model/request.h"

namespace longpole::go {

// An Annotation whose text is borrowed.
struct AnnotationView {
  Annotation::Type type = Annotation::Type::log;
  Nanos start = 0;
  Nanos end = 0;
  ActorId actor{};
  std::string_view name;
  std::string_view message;
};

class AnnotationStore {
 public:
  class Shelf {
   public:
    std::uint64_t parent_task = 0;

   private:
    friend AnnotationStore;

    struct Entry {
      Nanos start = 0;
      Nanos end = 0;
      ActorId actor{};
      std::uint32_t text = 0;  // Where its name begins. The message follows.
      std::uint32_t name_size = 0;
      std::uint32_t message_size = 0;
      Annotation::Type type = Annotation::Type::log;
    };

    [[nodiscard]] std::string_view name_of(const Entry& entry) const {
      return {text_.data() + entry.text, entry.name_size};
    }

    RequestId owner_;
    std::vector<Entry> entries_;
    std::string text_;
  };

  explicit AnnotationStore(Warnings& warnings) : warnings_(warnings) {}

  // The request's annotations, or null if it has none. A shelf lasts until its request is taken or forgotten.
  Shelf* find(RequestId id) {
    Shelf* recent = recent_[id.subject % recent_.size()];
    return recent != nullptr && recent->owner_.subject == id.subject && recent->owner_.ordinal == id.ordinal
               ? recent
               : search(id);
  }
  // The request must not have a shelf yet.
  Shelf& open(RequestId id);

  // A region or a task stays open, with its end at kForever, until close().
  void add(Shelf& shelf, const AnnotationView& annotation);
  static void close(Shelf& shelf, const AnnotationView& closing);

  // Annotations that are still open end with the request.
  std::vector<Annotation> take(const Request& request);
  void forget(RequestId id) {
    if (!by_request_.empty()) release(id);
  }

 private:
  Shelf* search(RequestId id);
  void release(RequestId id);

  Warnings& warnings_;
  boost::unordered_flat_map<std::pair<std::uint64_t, std::uint64_t>, std::unique_ptr<Shelf>> by_request_;
  // A direct-mapped cache. Ids are handed out in order, so those of open requests seldom collide.
  std::array<Shelf*, 1024> recent_{};
  std::vector<std::unique_ptr<Shelf>> spare_;
  std::size_t count_ = 0;
};

}  // namespace longpole::go
