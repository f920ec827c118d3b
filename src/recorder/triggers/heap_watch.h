// Finds when the heap's size or the rate of collections breaks its rule. Each rule fires at the start of an
// episode, not throughout it, since the first seconds are the ones that explain it.
#pragma once

#include <deque>
#include <utility>
#include <vector>

#include "model/memory.h"
#include "recorder/settings.h"
#include "recorder/triggers/trigger.h"

namespace longpole {

class HeapWatch final : public MemorySink {
 public:
  explicit HeapWatch(const TriggerRules& rules) : rules_(rules) {}

  [[nodiscard]] bool is_needed() const { return rules_.has_memory_rule(); }
  // After the latest collection; zero before the first.
  [[nodiscard]] std::uint64_t live_bytes() const { return live_bytes_; }

  void begin(const RuntimeTraits& /*runtime*/, std::optional<WallTime> /*start*/) override;
  void on_collection(const Collection& collection) override;
  void on_heap_size(Nanos time, std::uint64_t bytes) override;

  std::vector<Trigger> take_triggers() { return std::exchange(triggers_, {}); }

 private:
  void check_rate(Nanos time, const TriggerRules::Rate& limit);

  const TriggerRules& rules_;
  std::vector<Trigger> triggers_;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t reported_heap_ = 0;  // Zero outside an episode.
  std::optional<Nanos> heap_was_over_;
  bool is_collecting_fast_ = false;
  Nanos rate_was_over_ = 0;
  std::deque<Nanos> collections_;
};

}  // namespace longpole
