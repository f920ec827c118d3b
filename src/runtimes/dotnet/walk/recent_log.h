#pragma once

#include <cstddef>
#include <memory>
#include <ranges>
#include <type_traits>

#include "base/id.h"
#include "base/inline.h"

namespace longpole::dotnet {

// Room for a log, which takes memory only as it is written. Throws std::bad_alloc.
std::shared_ptr<void> reserve_for_log(std::size_t bytes);

// Numbers its entries from 1. Past its limit, each takes the place of the oldest. Entries never move.
template <class Id, class Entry>
class RecentLog {
  static_assert(std::is_trivially_destructible_v<Entry>);

 public:
  explicit RecentLog(std::size_t max_entries) : max_entries_(max_entries) {}
  RecentLog(const RecentLog&) = delete;
  RecentLog& operator=(const RecentLog&) = delete;

  LONGPOLE_INLINE Id add(const Entry& entry) {
    const std::size_t id = ++count_;
    if (id == next_lap_) [[unlikely]]
      begin_lap();
    first_ += id > max_entries_ ? 1 : 0;
    std::construct_at(entries() + (id - lap_), entry);
    return id_at<Id>(id);
  }

  // Null for none, and for an entry that has been dropped.
  [[nodiscard]] LONGPOLE_INLINE const Entry* find(Id id) const {
    return index_of(id) < first_ ? nullptr : &at(index_of(id));
  }
  LONGPOLE_INLINE Entry* find(Id id) { return index_of(id) < first_ ? nullptr : &at(index_of(id)); }

  Entry& newest() { return entries()[count_ - lap_]; }

  // How many were ever added.
  [[nodiscard]] std::size_t count() const { return count_; }
  // Oldest first.
  auto all() {
    return std::views::iota(first_, count_ + 1) |
           std::views::transform([this](std::size_t id) -> Entry& { return at(id); });
  }

 private:
  [[gnu::noinline]] void begin_lap() {
    if (!room_) room_ = reserve_for_log(max_entries_ * sizeof(Entry));
    lap_ = next_lap_;
    next_lap_ += max_entries_;
  }

  [[nodiscard]] Entry* entries() const { return static_cast<Entry*>(room_.get()); }
  [[nodiscard]] Entry& at(std::size_t id) const {
    return entries()[id - lap_ + (id < lap_ ? max_entries_ : 0)];
  }

  std::size_t max_entries_;
  std::shared_ptr<void> room_;
  std::size_t first_ = 1;
  std::size_t count_ = 0;
  // The ids of the entry in the first place, and of the one that will replace it.
  std::size_t lap_ = 0;
  std::size_t next_lap_ = 1;
};

}  // namespace longpole::dotnet
