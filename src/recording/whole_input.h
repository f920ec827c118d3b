// An input in one piece of memory, for formats whose tables come last. It grows in place, where a vector
// would need up to three times its size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/bytes.h"
#include "recording/input.h"

namespace longpole {

class WholeInput {
 public:
  struct Kind {
    std::string_view name;  // Such as "a pprof profile".
    std::uint64_t limit = 0;
    // The memory that reading one of this size usually takes in all. It is only for the error.
    std::uint64_t (*usual_need)(std::uint64_t size) = nullptr;
  };

  // Throws Error if the input is past the limit, or if there is no room for it.
  WholeInput(Input& input, const Kind& kind);

  [[nodiscard]] Bytes bytes() const { return {pages_.get(), size_}; }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::uint8_t* pages) const;
  };

  void grow_to(std::size_t capacity);

  std::unique_ptr<std::uint8_t, Unmap> pages_{nullptr, Unmap{0}};
  std::size_t size_ = 0;
};

}  // namespace longpole
