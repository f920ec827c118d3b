// The recent times when the world was stopped.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>

#include "base/time.h"
#include "model/stacks.h"

namespace longpole::go {

class Pauses {
 public:
  struct Pause {
    Nanos start = 0;
    Nanos end = 0;
    StackId stack{};
    TextId reason{};
  };
  using List = std::deque<Pause>;

  void begin(Nanos now, StackId stack, TextId reason) { open_ = {now, now, stack, reason}; }

  void end(Nanos now) {
    if (!open_) return;
    if (list_.size() == kMaxPauses) list_.pop_front();
    list_.push_back({open_->start, now, open_->stack, open_->reason});
    open_.reset();
  }

  void abandon() { open_.reset(); }

  // In time order.
  [[nodiscard]] const List& list() const { return list_; }

  [[nodiscard]] List::const_iterator first_ending_after(Nanos time) const {
    return std::partition_point(list_.begin(), list_.end(),
                                [time](const Pause& pause) { return pause.end <= time; });
  }

 private:
  static constexpr std::size_t kMaxPauses = 100'000;

  List list_;
  std::optional<Pause> open_;
};

}  // namespace longpole::go
