#include "analysis/memory/sample_tally.h"

#include <algorithm>
#include <map>

#include "analysis/blame/blame.h"
#include "analysis/blame/byte_blamer.h"

namespace longpole {

void FrameCount::add(const StackTable& stacks, StackId stack, std::uint64_t times) {
  for (; stack != StackId::none; stack = stacks.caller(stack)) {
    all += static_cast<double>(times);
    if (stacks.name(stack) == kUnnamedFunction) unnamed += static_cast<double>(times);
  }
}

void SampleTally::add(const Sample& sample) {
  for (Sum* sum : {&total_, &by_stack_[sample.stack]}) {
    sum->bytes += sample.bytes;
    sum->samples += sample.count;
  }
  const std::pair key(frame_to_blame(sample.stack, stacks_), sample.type);
  if (sample.type != TextId::none && (by_type_.size() < kMaxTypeEntries || by_type_.contains(key))) {
    by_type_[key] += sample.bytes;
  }
}

void SampleTally::clear() {
  total_ = {};
  by_stack_.clear();
  by_type_.clear();
}

std::vector<BytesRow> SampleTally::rows(const RuntimeTraits& runtime) const {
  ByteBlamer blamer(stacks_, runtime);
  for (const auto& [stack, sum] : by_stack_) blamer.weigh(stack, static_cast<double>(sum.bytes));
  return rows_by([&](StackId stack) {
    const StackId frame = blamer.frame_to_blame(stack);
    return std::pair(index_of(stacks_.function(frame)), frame);
  });
}

std::vector<BytesRow> SampleTally::rows_by_call_site() const {
  return rows_by([this](StackId stack) {
    return std::pair(call_site_of(stack, stacks_), frame_to_blame(stack, stacks_));
  });
}

std::vector<BytesRow> SampleTally::rows_by(
    const std::function<std::pair<std::uint64_t, StackId>(StackId)>& key_and_frame) const {
  const auto ratio = [](std::uint64_t part, std::uint64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  };
  std::map<std::uint64_t, BytesRow> by_function;
  boost::unordered_flat_map<StackId, std::uint64_t> key_of_call;
  for (const auto& [stack, sum] : by_stack_) {
    const auto [key, frame] = key_and_frame(stack);
    key_of_call[frame_to_blame(stack, stacks_)] = key;
    const auto [entry, is_new] = by_function.try_emplace(key);
    BytesRow& row = entry->second;
    if (is_new || std::pair(sum.bytes, row.stack) > std::pair(by_stack_.at(row.stack).bytes, stack)) {
      row.stack = stack;
      row.blamed = frame;
    }
    row.bytes += sum.bytes;
    row.samples += sum.samples;
  }
  std::map<std::pair<std::uint64_t, TextId>, std::uint64_t> types;
  for (const auto& [key, bytes] : by_type_) types[{key_of_call.at(key.first), key.second}] += bytes;
  for (const auto& [key, bytes] : types) by_function[key.first].types.push_back({key.second, bytes});

  std::vector<BytesRow> rows;
  for (auto& [function, row] : by_function) {
    row.share = ratio(row.bytes, total_.bytes);
    std::ranges::sort(row.types, {},
                      [](const BytesRow::Type& type) { return std::pair(~type.bytes, type.name); });
    row.types.resize(std::min(row.types.size(), kTypesInRow));
    rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows, std::greater{}, &BytesRow::bytes);
  return rows;
}

void SampleTally::count_frames(FrameCount& count) const {
  for (const auto& [stack, sum] : by_stack_) count.add(stacks_, stack, sum.samples);
}

}  // namespace longpole
