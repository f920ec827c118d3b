#pragma once

#include <cstddef>
#include <deque>

#include "base/id.h"

namespace longpole::dotnet {

// Numbers its entries from 1, and drops the oldest for each one past its limit.
template <class Id, class Entry>
class RecentLog {
 public:
  explicit RecentLog(std::size_t max_entries) : max_entries_(max_entries) {}

  Id add(const Entry& entry) {
    if (entries_.size() == max_entries_) {
      entries_.pop_front();
      ++first_;
    }
    entries_.push_back(entry);
    return id_at<Id>(count());
  }

  // Null for none, and for an entry that has been dropped.
  [[nodiscard]] const Entry* find(Id id) const {
    return index_of(id) < first_ ? nullptr : &entries_[index_of(id) - first_];
  }
  Entry* find(Id id) { return index_of(id) < first_ ? nullptr : &entries_[index_of(id) - first_]; }

  // How many were ever added.
  [[nodiscard]] std::size_t count() const { return first_ + entries_.size() - 1; }
  // Oldest first.
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  std::size_t max_entries_;
  std::deque<Entry> entries_;
  std::size_t first_ = 1;
};

}  // namespace longpole::dotnet
