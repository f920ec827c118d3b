// The kernel walks a stack by its frame pointers, which on x86-64 skips a caller in two cases. Both are
// common in hot code, and the caller is often the answer:
//
//   - A small function keeps no frame pointer. Its epilogue shows how far up the stack its return address is.
//   - A JIT compiler replaced a running function with a faster one, whose frame lies on top of the old one's.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"

namespace longpole {

// A thread's registers and the top of its stack, as they were at a sample.
struct StackTop {
  std::uint64_t stack_pointer = 0;
  std::uint64_t frame_pointer = 0;
  Bytes bytes;

  [[nodiscard]] bool holds(std::uint64_t address) const { return address - stack_pointer < bytes.size(); }
  // Zero if it lies outside what was copied.
  [[nodiscard]] std::uint64_t word_at(std::uint64_t address) const;
};

class FrameRepair {
 public:
  // Fills the buffer with the process's code from this address on, and returns how much of it was read.
  using CodeReader = std::function<std::size_t(std::uint64_t, std::span<std::uint8_t>)>;

  explicit FrameRepair(CodeReader read_code) : read_code_(std::move(read_code)) {}

  // `chain` is the kernel's, innermost first. A word that only looks like a return address may be added, so
  // leave out those that are in no function.
  std::vector<std::uint64_t> repaired(std::span<const std::uint64_t> chain, const StackTop& top);

 private:
  // The bytes between the stack pointer and the return address, if the function at this address has no frame
  // pointer.
  std::optional<std::uint64_t> frameless_size(std::uint64_t address);

  CodeReader read_code_;
  boost::unordered_flat_map<std::uint64_t, std::optional<std::uint64_t>> sizes_;
};

}  // namespace longpole
