// Builds little-endian binary messages.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "base/bytes.h"

namespace longpole {

class ByteWriter {
 public:
  // The type is always spelled out, as it is the width on the wire.
  template <class Value>
  ByteWriter& fixed(std::type_identity_t<Value> value) {
    const std::size_t at = bytes_.size();
    bytes_.resize(at + sizeof value);
    std::memcpy(&bytes_[at], &value, sizeof value);
    return *this;
  }

  ByteWriter& varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<std::uint8_t>(value | 0x80));
    bytes_.push_back(static_cast<std::uint8_t>(value));
    return *this;
  }

  ByteWriter& append(Bytes more) {
    if (more.empty()) return *this;
    const std::size_t at = bytes_.size();
    bytes_.resize(at + more.size());
    std::memcpy(&bytes_[at], more.data(), more.size());
    return *this;
  }

  void clear() { bytes_.clear(); }
  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

 private:
  std::vector<std::uint8_t> bytes_;
};

}  // namespace longpole
