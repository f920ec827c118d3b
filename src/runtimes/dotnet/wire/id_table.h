#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/inline.h"

namespace longpole::nettrace {

// What a stream has defined, by id. Writers count their ids upward, so most are found without hashing.
template <class Value>
class IdTable {
 public:
  void set(std::uint32_t id, const Value& value) {
    if (find(id) == nullptr) ++size_;
    if (id >= std::min(low_.size() + kMostSkipped, kMostLow)) {
      others_[id] = value;
      return;
    }
    low_size_ = std::max(low_size_, id + 1);
    low_.resize(low_size_);
    low_[id] = value;
  }

  // Null if the id is not defined.
  [[nodiscard]] LONGPOLE_INLINE const Value* find(std::uint32_t id) const {
    if (id < low_size_) [[likely]] {
      if (const std::optional<Value>& value = low_[id]) return &*value;
    }
    return others_.empty() ? nullptr : find_other(id);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  void clear() {
    low_.clear();
    low_size_ = 0;
    others_.clear();
    size_ = 0;
  }

 private:
  // These bound what a few stray ids can cost.
  static constexpr std::size_t kMostSkipped = 256;
  static constexpr std::size_t kMostLow = 1 << 16;

  [[nodiscard]] const Value* find_other(std::uint32_t id) const {
    const auto other = others_.find(id);
    return other == others_.end() ? nullptr : &other->second;
  }

  std::vector<std::optional<Value>> low_;  // An id that is in both was last defined here.
  std::uint32_t low_size_ = 0;             // Spares a division in each lookup.
  boost::unordered_flat_map<std::uint32_t, Value> others_;
  std::size_t size_ = 0;
};

}  // namespace longpole::nettrace
