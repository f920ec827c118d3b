// Folds a storm of triggers into one snapshot, and counts the rest.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "recorder/triggers/trigger.h"

namespace longpole {

class TriggerGate {
 public:
  struct Due {
    Trigger trigger;
    Nanos since = 0;           // When it was let through.
    std::uint64_t folded = 0;  // Other triggers that the same snapshot covers.
  };

  explicit TriggerGate(Nanos cooldown) : cooldown_(cooldown) {}

  // `trigger` is the worst of `count` triggers. `now` is on longpole's clock, not the connection's.
  void offer(Trigger trigger, std::uint64_t count, Nanos now) {
    // The other kinds are requested by a user or are rare, so they have no cooldown and are never suppressed.
    const bool has_cooldown = trigger.kind == TriggerKind::latency || trigger.kind == TriggerKind::heap ||
                              trigger.kind == TriggerKind::gc_rate || trigger.kind == TriggerKind::stall;
    if (has_cooldown && now < quiet_until_[trigger.kind]) {
      (due_ ? due_->folded : suppressed_) += count;
      return;
    }
    if (has_cooldown) quiet_until_[trigger.kind] = now + cooldown_;
    if (due_) {
      due_->folded += count;
    } else {
      due_ = {std::move(trigger), now, count - 1};
    }
  }

  [[nodiscard]] const std::optional<Due>& due() const { return due_; }
  std::optional<Due> take_due() { return std::exchange(due_, std::nullopt); }

  // Returns how many triggers were suppressed, but only once every cooldown has ended.
  std::uint64_t take_suppressed(Nanos now) {
    for (const auto& quiet : quiet_until_) {
      if (now < quiet.second) return 0;
    }
    return std::exchange(suppressed_, 0);
  }

 private:
  Nanos cooldown_;
  std::map<TriggerKind, Nanos> quiet_until_;
  std::optional<Due> due_;
  std::uint64_t suppressed_ = 0;
};

}  // namespace longpole
