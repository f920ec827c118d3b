#include "analysis/memory/jump_attribution.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "analysis/blame/byte_blamer.h"
#include "analysis/memory/sample_tally.h"

namespace longpole {
namespace {

// To explain a jump, a function must allocate this share of it more than in its busiest other period.
constexpr double kLeastShareAllocated = 0.1;
// One that is as busy at other times must allocate this share of it, and be quiet in between.
constexpr double kLeastShareOfABatch = 0.5;
// A function's share of the rise must exceed twice its usual share of the triggers, by this margin.
constexpr double kLeastShareBeyondUsual = 0.05;

std::uint64_t whole_bytes(double bytes) {
  return static_cast<std::uint64_t>(std::clamp(bytes, 0.0, 0x1p63));
}

double largest_sum_of(Nanos steps_in_a_row, const std::vector<double>& by_step) {
  double largest = 0;
  for (auto from = by_step.begin(); by_step.end() - from >= steps_in_a_row; ++from)
    largest = std::max(largest, std::accumulate(from, from + steps_in_a_row, 0.0));
  return largest;
}

}  // namespace

void JumpAttribution::Contribution::merge(const Contribution& other) {
  allocated += other.allocated;
  triggers += other.triggers;
  heap_rise += other.heap_rise;
  if (other.stack_bytes < stack_bytes) return;
  stack = other.stack;
  stack_bytes = other.stack_bytes;
}

void JumpAttribution::Step::merge(const Step& other) {
  for (const auto& [function, contribution] : other.by_function) by_function[function].merge(contribution);
}

void JumpAttribution::note(Nanos time, const Contribution& contribution) {
  steps_.at(time).by_function[call_site_of(contribution.stack, stacks_)].merge(contribution);
}

void JumpAttribution::add(const Collection& collection, Nanos shift) {
  const Nanos time = collection.time + shift;
  // A rotated log's files are read newest first, so the peak starts afresh when time goes back.
  if (time < earliest_) {
    earliest_ = time;
    largest_heap_ = collection.heap_bytes;
  }
  const std::uint64_t rise = collection.heap_bytes - std::min(collection.heap_bytes, largest_heap_);
  largest_heap_ += rise;
  // .NET collects before it makes a large object, so the object shows only after the next collection.
  const bool is_large = collection.reason == GcReason::large_allocation;
  const StackId riser = is_large ? collection.stack : large_object_to_come_.value_or(collection.stack);
  if (!collection.shares_trigger) large_object_to_come_.reset();
  if (is_large) large_object_to_come_ = collection.stack;

  note(time, {.triggers = 1, .stack = collection.stack});
  if (rise > 0) note(time, {.heap_rise = static_cast<double>(rise), .stack = riser, .stack_bytes = rise});
}

void JumpAttribution::add(const Sample& allocation, Nanos shift) {
  note(allocation.time + shift, {.allocated = static_cast<double>(allocation.bytes),
                                 .stack = allocation.stack,
                                 .stack_bytes = allocation.bytes});
}

std::vector<JumpSuspect> JumpAttribution::suspects(const HeapJump& jump, const RuntimeTraits& runtime) const {
  const Stretch stretch{steps_.number_at(jump.from), steps_.number_at(jump.until - 1)};
  Step during;
  Step otherwise;
  for (const auto& [number, step] : steps_.all())
    (number >= stretch.first && number <= stretch.last ? during : otherwise).merge(step);
  const auto size = static_cast<double>(jump.bytes);
  // Where the jump comes again and again, its code is as busy at the others.
  std::vector<JumpSuspect> found =
      by_samples(during, stretch, kLeastShareAllocated * size,
                 jump.times > 1 ? Baseline::twice_the_mean : Baseline::busiest_period);
  if (found.empty()) found = by_triggers(during, otherwise);
  // A batch's later runs can fit into the room that the first one made, and then they show as no jump.
  if (found.empty())
    found = by_samples(during, stretch, kLeastShareOfABatch * size, Baseline::twice_the_mean);
  std::erase_if(found, [](const JumpSuspect& each) { return each.stack == StackId::none; });
  const auto sort = [&] {
    std::ranges::sort(found, std::greater{},
                      [](const JumpSuspect& each) { return std::pair(each.bytes, each.stack); });
  };
  sort();

  // The rows are by call site, and several of those may have the same function to blame.
  ByteBlamer blamer(stacks_, runtime);
  for (const JumpSuspect& each : found) blamer.weigh(each.stack, static_cast<double>(each.bytes));
  std::map<FunctionId, JumpSuspect> by_function;
  for (JumpSuspect& each : found) {
    each.blamed = blamer.frame_to_blame(each.stack);
    const auto [entry, is_new] = by_function.try_emplace(stacks_.function(each.blamed), each);
    if (is_new) continue;
    entry->second.bytes += each.bytes;
    entry->second.share += each.share;
  }
  found.clear();
  for (const auto& each : by_function) found.push_back(each.second);
  sort();
  return found;
}

std::vector<JumpSuspect> JumpAttribution::by_samples(const Step& during, Stretch stretch, double least,
                                                     Baseline baseline) const {
  const Nanos origin = steps_.all().begin()->first;
  const Nanos count = steps_.all().rbegin()->first - origin + 1;
  const Nanos length = std::min(stretch.last - stretch.first + 1, count);

  std::vector<JumpSuspect> found;
  double all_beyond = 0;
  for (const auto& [function, contribution] : during.by_function) {
    if (contribution.allocated < least) continue;
    std::vector<double> elsewhere(static_cast<std::size_t>(count));
    for (const auto& [number, step] : steps_.all()) {
      const auto then = step.by_function.find(function);
      if (then != step.by_function.end() && (number < stretch.first || number > stretch.last))
        elsewhere[static_cast<std::size_t>(number - origin)] = then->second.allocated;
    }
    const double elsewhere_in_all = std::accumulate(elsewhere.begin(), elsewhere.end(), 0.0);
    const double to_exceed =
        baseline == Baseline::busiest_period
            ? largest_sum_of(length, elsewhere)
            : 2 * elsewhere_in_all * static_cast<double>(length) / static_cast<double>(count);
    if (contribution.allocated - to_exceed < least) continue;

    const double usual = elsewhere_in_all * static_cast<double>(length) /
                         static_cast<double>(std::max<Nanos>(count - length, 1));
    const double beyond = contribution.allocated - std::min(usual, to_exceed);
    found.push_back({.stack = contribution.stack, .bytes = whole_bytes(beyond), .is_sampled = true});
    all_beyond += beyond;
  }
  for (JumpSuspect& each : found) each.share = static_cast<double>(each.bytes) / all_beyond;
  return found;
}

std::vector<JumpSuspect> JumpAttribution::by_triggers(const Step& during, const Step& otherwise) {
  const auto sum_of = [](const Step& step) {
    Contribution sum;
    for (const auto& each : step.by_function) sum.merge(each.second);
    return sum;
  };
  const double all_rise = sum_of(during).heap_rise;
  const double all_triggers = sum_of(otherwise).triggers;
  std::vector<JumpSuspect> found;
  for (const auto& [function, contribution] : during.by_function) {
    if (contribution.heap_rise == 0) continue;
    const auto usual = otherwise.by_function.find(function);
    const double usual_share =
        usual == otherwise.by_function.end() ? 0 : usual->second.triggers / std::max(all_triggers, 1.0);
    const double share = contribution.heap_rise / all_rise;
    if (share >= 2 * usual_share + kLeastShareBeyondUsual)
      found.push_back(
          {.stack = contribution.stack, .bytes = whole_bytes(contribution.heap_rise), .share = share});
  }
  return found;
}

}  // namespace longpole
