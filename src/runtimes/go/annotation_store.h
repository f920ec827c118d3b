// The regions, subtasks and logs of open requests. Few requests are ever asked for theirs, so holding one
// allocates nothing once the store is warm.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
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
  std::uint64_t actor = 0;
  std::string_view name;
  std::string_view message;
};

class AnnotationStore {
 public:
  explicit AnnotationStore(Warnings& warnings) : warnings_(warnings) {}

  // A region or a task stays open, with its end at kForever, until close().
  void add(RequestId id, const AnnotationView& annotation);
  void close(RequestId id, const AnnotationView& closing);

  // Those still open end with the request.
  std::vector<Annotation> take(const Request& request);
  void forget(RequestId id) {
    if (!by_request_.empty()) release(id);
  }

 private:
  struct Entry {
    Nanos start = 0;
    Nanos end = 0;
    std::uint64_t actor = 0;
    std::uint32_t text = 0;  // Where its name begins. The message follows.
    std::uint32_t name_size = 0;
    std::uint32_t message_size = 0;
    Annotation::Type type = Annotation::Type::log;
  };
  struct Shelf {
    std::vector<Entry> entries;
    std::string text;

    [[nodiscard]] std::string_view name_of(const Entry& entry) const {
      return std::string_view(text).substr(entry.text, entry.name_size);
    }
  };

  Shelf* find(RequestId id);
  void release(RequestId id);

  Warnings& warnings_;
  boost::unordered_flat_map<std::pair<std::uint64_t, std::uint64_t>, Shelf> by_request_;
  std::vector<Shelf> spare_;
  std::size_t count_ = 0;
};

}  // namespace longpole::go
