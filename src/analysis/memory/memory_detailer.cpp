#include "analysis/memory/memory_detailer.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/blame/blame.h"
#include "analysis/memory/sample_tally.h"

namespace longpole {

void MemoryDetailer::add(const Collection& collection, Nanos shift, std::uint64_t heap_rise,
                         const HeapHistory& history) {
  if (std::exchange(step_length_, history.step_length()) != history.step_length()) {
    for (const auto& [start, triggers] : std::exchange(by_step_, {})) {
      for (const auto& each : triggers) add_trigger(history.start_of_step_at(start), each.second);
    }
  }
  add_trigger(history.start_of_step_at(collection.time + shift),
              {collection.stack, collection.reason, 1, 0, collection.pause, heap_rise});
  if (!collection.shares_trigger) trigger_stacks_.add(collection.stack, 1);
  mark(collection);
}

void MemoryDetailer::add(const Sample& allocation) {
  allocation_stacks_.add(allocation.stack, static_cast<std::int64_t>(allocation.bytes),
                         static_cast<std::int64_t>(allocation.count));
  if (allocation.type != TextId::none) allocated_by_type_[allocation.type] += allocation.bytes;
}

void MemoryDetailer::add_trigger(Nanos step_start, const TriggerRow& trigger) {
  const auto [entry, is_new] =
      by_step_[step_start].try_emplace({function_to_blame(trigger.stack, stacks_), trigger.reason}, trigger);
  if (is_new) return;
  entry->second.count += trigger.count;
  entry->second.pause += trigger.pause;
  entry->second.heap_rise += trigger.heap_rise;
}

void MemoryDetailer::mark(const Collection& collection) {
  marks_.push_back({collection.time - collection.duration, collection.duration, collection.pause,
                    std::max<std::uint32_t>(recordings_, 1) - 1});
  std::ranges::push_heap(marks_, std::greater{}, &CollectionMark::pause);
  if (marks_.size() <= MemoryDetail::kMaxMarks) return;
  std::ranges::pop_heap(marks_, std::greater{}, &CollectionMark::pause);
  marks_.pop_back();
}

MemoryDetail MemoryDetailer::finish(std::span<const HeapStep> steps) const {
  MemoryDetail detail{trigger_stacks_.rows(), allocation_stacks_.rows(), {}, {}, marks_, recordings_};
  for (const auto& [name, bytes] : allocated_by_type_) detail.allocated_types.push_back({name, bytes});
  std::ranges::sort(detail.allocated_types, std::greater{},
                    [](const BytesRow::Type& type) { return std::pair(type.bytes, type.name); });
  for (const HeapStep& step : steps) {
    std::vector<TriggerRow>& rows = detail.triggers_by_step.emplace_back();
    for (const auto& each : by_step_.at(step.start))
      rows.emplace_back(each.second).blamed = frame_to_blame(each.second.stack, stacks_);
    std::ranges::stable_sort(rows, std::greater{}, &TriggerRow::count);
  }
  return detail;
}

}  // namespace longpole
