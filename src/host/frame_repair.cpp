#include "host/frame_repair.h"

#include <algorithm>
#include <array>

namespace longpole {
namespace {

constexpr std::uint64_t kWord = 8;
// A function without a frame pointer is short, so its epilogue is near.
constexpr std::size_t kBytesToEpilogue = 160;
constexpr int kMostFramelessInARow = 4;
constexpr std::size_t kMaxKnownSizes = 200'000;

constexpr std::uint8_t kReturn = 0xc3;
constexpr std::uint8_t kPopFramePointer = 0x5d;
constexpr std::uint8_t kPopRbx = 0x5b;
constexpr std::uint8_t kHighRegister = 0x41;
constexpr std::array<std::uint8_t, 3> kAddToStackPointer{0x48, 0x83, 0xc4};
constexpr std::array<std::uint8_t, 3> kClearVectors{0xc5, 0xf8, 0x77};

bool code_ends_with(Bytes code, Bytes end) {
  return code.size() >= end.size() && std::ranges::equal(code.last(end.size()), end);
}

bool ends_with_high_pop(Bytes code) {
  return code.size() >= 2 && code[code.size() - 2] == kHighRegister && code.back() >= 0x5c &&
         code.back() <= 0x5f;
}

// How much of the stack the instructions at the end of `code` give back, if they are an epilogue's.
std::uint64_t bytes_released(Bytes code) {
  std::uint64_t bytes = 0;
  for (; !code.empty() && (code.back() == kPopRbx || ends_with_high_pop(code)); bytes += kWord) {
    code = code.first(code.size() - (code.back() == kPopRbx ? 1 : 2));
  }
  if (code_ends_with(code, kClearVectors)) code = code.first(code.size() - kClearVectors.size());
  return !code.empty() && code_ends_with(code.first(code.size() - 1), kAddToStackPointer)
             ? bytes + code.back()
             : bytes;
}

// A JIT compiler keeps its code together, and far from the stack and the heap.
bool is_near(std::uint64_t address, std::uint64_t other) {
  return std::max(address, other) - std::min(address, other) < std::uint64_t{1} << 30;
}

}  // namespace

std::uint64_t StackTop::word_at(std::uint64_t address) const {
  return ByteCursor(bytes, address - stack_pointer).fixed<std::uint64_t>();
}

std::optional<std::uint64_t> FrameRepair::frameless_size(std::uint64_t address) {
  if (sizes_.size() == kMaxKnownSizes) sizes_.clear();
  const auto [known, is_new] = sizes_.try_emplace(address);
  if (!is_new) return known->second;
  std::array<std::uint8_t, kBytesToEpilogue> buffer{};
  const Bytes code = Bytes(buffer).first(read_code_(address, buffer));
  for (std::size_t at = 1; at < code.size(); ++at) {
    if (code[at] != kReturn) continue;
    if (code[at - 1] == kPopFramePointer && !ends_with_high_pop(code.first(at))) break;
    // A function that calls others keeps the stack aligned. If this does not, it is only part of an
    // instruction.
    if (const std::uint64_t size = bytes_released(code.first(at)); size % (2 * kWord) == kWord)
      return known->second = size;
  }
  return std::nullopt;
}

std::vector<std::uint64_t> FrameRepair::repaired(std::span<const std::uint64_t> chain, const StackTop& top) {
  if (chain.empty()) return {};
  std::vector<std::uint64_t> stack{chain.front()};
  std::uint64_t bottom = top.stack_pointer;  // Of the frame of the function that was added last.
  std::uint64_t frame = top.frame_pointer;
  const auto add_return_at = [&](std::uint64_t slot) {
    if (slot >= frame || top.word_at(slot) == 0) return false;
    stack.push_back(top.word_at(slot));
    bottom = slot + kWord;
    return true;
  };
  // An innermost function that has pushed nothing leaves the stack as the call did, which is unaligned.
  if (bottom % (2 * kWord) == kWord) add_return_at(bottom);

  for (const std::uint64_t return_address : chain.subspan(1)) {
    for (int found = 0; found < kMostFramelessInARow && top.holds(bottom); ++found) {
      const std::optional<std::uint64_t> size = frameless_size(stack.back());
      if (!size || !add_return_at(bottom + *size)) break;
    }
    const std::uint64_t callee = stack.back();
    stack.push_back(return_address);
    bottom = frame + 2 * kWord;
    // A replaced function's frame has saved the same frame pointer, next to the real return address. Native
    // helpers leave such pairs behind too, and only the map of code can tell those apart, so all are kept.
    const std::uint64_t outer = top.word_at(frame);
    for (std::uint64_t slot = bottom; slot < outer && top.holds(slot); slot += 2 * kWord) {
      if (top.word_at(slot) != outer || !is_near(callee, top.word_at(slot + kWord))) continue;
      stack.push_back(top.word_at(slot + kWord));
      bottom = slot + 2 * kWord;
    }
    frame = outer;
  }
  return stack;
}

}  // namespace longpole
