#include "output/export/exported_stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/hash.h"

namespace longpole {

std::uint32_t ExportedStacks::place_of(ExportedFrame frame) {
  const auto [entry, is_new] = places_.try_emplace(spell_(std::move(frame)), frames_.size());
  if (is_new) frames_.push_back(&entry->first);
  return entry->second;
}

std::uint32_t ExportedStacks::place_of(StackId frame) {
  const Frame& own = stacks_.frame(frame);
  const auto [entry, is_new] = places_by_id_.try_emplace(
      pack(static_cast<std::uint32_t>(own.function), static_cast<std::uint32_t>(own.file)));
  if (is_new) entry->second = place_of({std::string(function_label(stacks_, frame)), stacks_.text(own.file)});
  return entry->second;
}

ExportedStacks::Node ExportedStacks::call_from(Node caller, std::uint32_t place) {
  const auto [entry, is_new] = nodes_.try_emplace(pack(caller, place), calls_.size());
  if (is_new) calls_.push_back({caller, place});
  return entry->second;
}

void ExportedStacks::add(const Profile::Row& row) {
  Node node = kRoot;
  if (const std::optional<Kind> kind = row.kind) {
    node =
        call_from(node, place_of(ExportedFrame{
                            is_on_cpu(*kind) ? "[on CPU]" : fmt::format("[off CPU: {}]", name_of(*kind))}));
  }
  for (const StackId frame :
       row.stack == StackId::none ? std::vector{row.stack} : stacks_.outermost_first(row.stack))
    node = call_from(node, place_of(frame));
  calls_[node].value = bounded_sum(calls_[node].value, row.value);
}

std::vector<ExportedStacks::Node> ExportedStacks::in_order(std::span<const std::uint32_t> ranks) const {
  // Each call has two turns among its caller's: one for the stack that it ends, and one for those under it.
  const auto caller_in = [&](std::uint32_t turn) { return calls_[turn / 2].caller; };
  std::vector<std::uint32_t> turns;
  std::vector<bool> has_callees(calls_.size());
  for (auto node = static_cast<Node>(calls_.size()); --node > kRoot;) {
    has_callees[calls_[node].caller] = true;
    if (calls_[node].value > 0) turns.push_back(2 * node);
    if (has_callees[node]) turns.push_back(2 * node + 1);
  }
  std::ranges::sort(turns, std::greater{}, [&](std::uint32_t turn) {
    return std::pair(caller_in(turn), ranks[std::size_t{2} * calls_[turn / 2].place + turn % 2]);
  });

  std::vector<Node> ordered;
  for (std::vector<std::uint32_t> to_take{2 * kRoot + 1}; !to_take.empty();) {
    const std::uint32_t turn = to_take.back();
    to_take.pop_back();
    if (turn % 2 == 0) {
      ordered.push_back(turn / 2);
      continue;
    }
    const auto under = std::ranges::equal_range(turns, turn / 2, std::greater{}, caller_in);
    to_take.insert(to_take.end(), under.begin(), under.end());
  }
  return ordered;
}

std::vector<std::uint32_t> ExportedStacks::places_of(Node stack) const {
  std::vector<std::uint32_t> places;
  for (; stack != kRoot; stack = calls_[stack].caller) places.push_back(calls_[stack].place);
  std::ranges::reverse(places);
  return places;
}

}  // namespace longpole
