// Views of raw bytes, and LEB128 numbers read from them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "base/inline.h"

namespace longpole {

using Bytes = std::span<const std::uint8_t>;

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline constexpr std::size_t kMaxVarintSize = 10;

// Reads with bounds checks. After a failed read, all reads give zero and ok() is false.
class ByteCursor {
 public:
  explicit ByteCursor(Bytes bytes) : rest_(bytes) {}
  ByteCursor(Bytes bytes, std::uint64_t offset) : rest_(bytes) { take(offset); }

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] Bytes rest() const { return rest_; }

  LONGPOLE_INLINE std::uint8_t byte() {
    const Bytes one = take(1);
    return one.empty() ? 0 : one[0];
  }

  // In this machine's byte order, which the build requires to be little-endian.
  template <class Value>
  LONGPOLE_INLINE Value fixed() {
    static_assert(std::endian::native == std::endian::little);
    Value value{};
    const Bytes taken = take(sizeof value);
    if (!taken.empty()) std::memcpy(&value, taken.data(), sizeof value);
    return value;
  }

  // Accepts padded encodings, which Go uses for lengths that it fills in later.
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = byte();
      value |= (next & 0x7f) << shift;
      if (next < 0x80) return ok_ ? value : 0;
    }
    fail();
    return 0;
  }

  LONGPOLE_INLINE Bytes take(std::uint64_t count) {
    if (count > rest_.size()) {
      fail();
      return {};
    }
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  void fail() {
    ok_ = false;
    rest_ = {};
  }

 private:
  Bytes rest_;
  bool ok_ = true;
};

}  // namespace longpole
