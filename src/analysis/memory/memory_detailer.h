// Keeps what charts of memory need beyond the ranking, in memory that does not grow with time.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "analysis/memory/heap_history.h"
#include "analysis/memory/memory_report.h"

namespace longpole {

class MemoryDetailer {
 public:
  explicit MemoryDetailer(const StackTable& stacks) : stacks_(stacks) {}

  void begin_recording() { ++recordings_; }
  // `history` must already have this collection, at its time plus `shift`.
  void add(const Collection& collection, Nanos shift, std::uint64_t heap_rise, const HeapHistory& history);
  void add(const Sample& allocation);

  [[nodiscard]] MemoryDetail finish(std::span<const HeapStep> steps) const;

 private:
  void add_trigger(Nanos step_start, const TriggerRow& trigger);
  void mark(const Collection& collection);

  const StackTable& stacks_;
  std::uint32_t recordings_ = 0;
  ProfileBuilder trigger_stacks_;
  ProfileBuilder allocation_stacks_;
  boost::unordered_flat_map<TextId, std::uint64_t> allocated_by_type_;
  Nanos step_length_ = 0;
  std::map<Nanos, std::map<std::pair<FunctionId, GcReason>, TriggerRow>> by_step_;  // By step start.
  std::vector<CollectionMark> marks_;  // A heap, with the shortest pause first.
};

}  // namespace longpole
