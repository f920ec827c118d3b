#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "base/inline.h"

namespace longpole::dotnet {

// A map that finds its recently used keys without hashing. Nearly every event looks up its thread and its
// request, and few of either are busy at once.
template <class Key, class Value>
class RecentMap {
 public:
  RecentMap() = default;
  RecentMap(const RecentMap&) = delete;
  RecentMap& operator=(const RecentMap&) = delete;

  // Adds the key if it is new.
  LONGPOLE_INLINE Value& operator[](Key key) {
    Value* value = find_recent(key);
    return value != nullptr ? *value : add(key);
  }

  // Null if the key is unknown.
  [[nodiscard]] LONGPOLE_INLINE const Value* find(Key key) const {
    const Value* value = find_recent(key);
    if (value != nullptr) return value;
    const auto known = values_.find(key);
    return known == values_.end() ? nullptr : &known->second;
  }
  LONGPOLE_INLINE Value* find(Key key) {
    Value* value = find_recent(key);
    return value != nullptr ? value : find_other(key);
  }

  void erase(Key key) {
    recent_[slot_of(key)] = {};
    values_.erase(key);
  }

  void erase_if(const auto& is_unwanted) {
    recent_ = {};
    boost::unordered::erase_if(values_, is_unwanted);
  }

  void clear() {
    recent_ = {};
    values_.clear();
  }

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  auto begin() { return values_.begin(); }
  auto end() { return values_.end(); }
  [[nodiscard]] auto begin() const { return values_.begin(); }
  [[nodiscard]] auto end() const { return values_.end(); }

 private:
  static constexpr std::size_t kSlots = 256;

  struct Recent {
    Key key{};
    Value* value = nullptr;
  };

  static std::size_t slot_of(Key key) {
    const auto bits = static_cast<std::uint64_t>(key);
    return (bits ^ bits >> 32) % kSlots;
  }

  [[nodiscard]] LONGPOLE_INLINE Value* find_recent(Key key) const {
    const Recent& recent = recent_[slot_of(key)];
    return recent.key == key ? recent.value : nullptr;
  }

  [[gnu::noinline]] Value* find_other(Key key) {
    const auto known = values_.find(key);
    return known == values_.end() ? nullptr : &remember(key, known->second);
  }

  [[gnu::noinline]] Value& add(Key key) {
    const bool is_full = values_.size() >= values_.max_load();
    const auto [entry, is_new] = values_.try_emplace(key);
    if (is_new && is_full) recent_ = {};  // The table has moved its values.
    return remember(key, entry->second);
  }

  Value& remember(Key key, Value& value) {
    recent_[slot_of(key)] = {key, &value};
    return value;
  }

  boost::unordered_flat_map<Key, Value> values_;
  std::array<Recent, kSlots> recent_{};
};

}  // namespace longpole::dotnet
