#include "analysis/memory/replica_memory.h"

#include <algorithm>
#include <cmath>

#include "analysis/blame/blame.h"

namespace longpole {
namespace {

// Healthy replicas differ by less than these. A replica stands out if its heap is twice the others' median
// and 32 MB larger, if it collects at three times their rate and at least ten times, or if one function's
// share of its GC triggers is 30 points above that on every other replica.
constexpr double kTimesTheHeap = 2;
constexpr double kLeastMoreHeap = 32e6;
constexpr double kTimesTheRate = 3;
constexpr double kLeastMoreShare = 0.3;
constexpr double kFewestCollections = 10;
// A rate or a share must also differ by this many standard deviations.
constexpr double kBeyondChance = 4;

double middle_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

}  // namespace

// A replica's tally is created at its first event, since a file with no answer says nothing about it.
void ReplicaMemoryTally::begin_recording(const std::string& replica) {
  current_ = replica;
  has_span_ = false;
}

void ReplicaMemoryTally::cover(Nanos from, Nanos until) {
  if (!current_ || until < from) return;
  if (!has_span_) from_ = until_ = from;
  has_span_ = true;
  const Nanos before = until_ - from_;
  from_ = std::min(from_, from);
  until_ = std::max(until_, until);
  tallies_[*current_].covered += until_ - from_ - before;
}

void ReplicaMemoryTally::add(const Collection& collection) {
  if (!current_) return;
  Tally& tally = tallies_[*current_];
  ++tally.collections;
  tally.largest_heap = std::max(tally.largest_heap, collection.heap_bytes);
  const StackId frame = frame_to_blame(collection.stack, stacks_);
  ++tally.triggers.try_emplace(stacks_.function(frame), Trigger{frame}).first->second.count;
}

ReplicaMemory ReplicaMemoryTally::describe(const std::string& name, const Tally& own) const {
  std::vector<double> heaps;
  std::vector<double> rates;
  std::vector<const Tally*> collecting;
  double collections_elsewhere = 0;
  for (const auto& [other_name, other] : tallies_) {
    if (other_name == name) continue;
    rates.push_back(other.rate());
    if (other.collections == 0) continue;
    heaps.push_back(static_cast<double>(other.largest_heap));
    collecting.push_back(&other);
    collections_elsewhere += other.collections;
  }

  ReplicaMemory row{name, own.largest_heap, own.rate()};
  double usual_share = 0;
  for (const auto& [function, trigger] : own.triggers) {
    const double share = trigger.count / own.collections;
    // Use the highest share on any other replica, so that a healthy one is not flagged for
    // differing from a sick one.
    double elsewhere = 0;
    for (const Tally* other : collecting) {
      const auto same = other->triggers.find(function);
      if (same != other->triggers.end())
        elsewhere = std::max(elsewhere, same->second.count / other->collections);
    }
    if (row.share > 0 && share - elsewhere <= row.share - usual_share) continue;
    row.function = trigger.frame;
    row.share = share;
    usual_share = elsewhere;
  }

  ReplicaMemory::Difference difference;
  const double heap = middle_of(heaps);
  if (!heaps.empty() &&
      static_cast<double>(own.largest_heap) >= std::max(kTimesTheHeap * heap, heap + kLeastMoreHeap))
    difference.usual_heap = static_cast<std::uint64_t>(heap);
  const double expected = middle_of(rates) * in_seconds(own.covered);
  if (own.collections >= std::max({kFewestCollections, kTimesTheRate * expected,
                                   expected + kBeyondChance * std::sqrt(expected)}))
    difference.usual_rate = middle_of(rates);
  const double spread =
      0.5 * std::sqrt(1 / std::max(own.collections, 1.0) + 1 / std::max(collections_elsewhere, 1.0));
  if (row.share - usual_share >= std::max(kLeastMoreShare, kBeyondChance * spread))
    difference.usual_share = usual_share;
  if (difference.usual_heap || difference.usual_rate || difference.usual_share) row.difference = difference;
  return row;
}

std::vector<ReplicaMemory> ReplicaMemoryTally::compare() const {
  if (tallies_.size() < 2) return {};
  std::vector<ReplicaMemory> rows;
  rows.reserve(tallies_.size());
  for (const auto& [name, tally] : tallies_) rows.push_back(describe(name, tally));
  std::ranges::stable_sort(rows, std::greater{}, [](const ReplicaMemory& each) {
    return std::pair(each.difference.has_value(), each.largest_heap);
  });
  return rows;
}

}  // namespace longpole
