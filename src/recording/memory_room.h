// For inputs that must be held whole. A container's limit kills without a word, so their readers work out
// what they need, and ask before they allocate.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace longpole {

// The memory that is left for one input.
class MemoryRoom {
 public:
  // `held` is what the input has taken already. Every need includes that.
  explicit MemoryRoom(std::uint64_t held = 0) : held_(held) {}

  [[nodiscard]] bool fits(std::uint64_t need);
  // Throws an Error that states the need. `contents` is such as "9,000,000 objects", and `otherwise` is a way
  // to do without the memory.
  [[noreturn]] void refuse(std::uint64_t need, std::string_view name, std::string_view contents,
                           std::string_view otherwise);

 private:
  std::uint64_t bytes();

  std::uint64_t held_;
  std::optional<std::uint64_t> bytes_;  // Measured once, when a need is first large enough to matter.
};

}  // namespace longpole
