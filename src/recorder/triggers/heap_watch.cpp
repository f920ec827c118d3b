#include "recorder/triggers/heap_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/size.h"
#include "output/text/text_style.h"

namespace longpole {
namespace {

// An episode ends after this long within the limit, or the cooldown if that is longer.
constexpr Nanos kLeastCalm = 2 * kSecond;

}  // namespace

// Times restart from zero on a new connection, but an episode in progress continues.
void HeapWatch::begin(const RuntimeTraits& /*runtime*/, std::optional<WallTime> /*start*/) {
  collections_.clear();
  live_bytes_ = 0;
  rate_was_over_ = 0;
  if (heap_was_over_) heap_was_over_ = 0;
}

void HeapWatch::on_collection(const Collection& collection) {
  live_bytes_ = collection.heap_bytes;
  on_heap_size(collection.time, collection.heap_bytes);
  if (rules_.gc_rate_over) check_rate(collection.time, *rules_.gc_rate_over);
}

void HeapWatch::on_heap_size(Nanos time, std::uint64_t bytes) {
  if (!rules_.heap_over) return;
  if (bytes <= *rules_.heap_over) {
    if (heap_was_over_ && time - *heap_was_over_ >= std::max(kLeastCalm, rules_.cooldown)) reported_heap_ = 0;
    return;
  }
  heap_was_over_ = time;
  // Garbage alone can double a heap, so within an episode it must triple to trigger again.
  if (bytes <= 3 * reported_heap_) return;
  reported_heap_ = bytes;
  triggers_.push_back({TriggerKind::heap, time,
                       fmt::format("the heap reached {}, over its limit of {}", format_bytes(bytes),
                                   format_bytes(*rules_.heap_over))});
}

void HeapWatch::check_rate(Nanos time, const TriggerRules::Rate& limit) {
  // The window must be long enough for the limit to allow at least one collection in it.
  const double units = std::ceil(1 / std::min(limit.count, 1.0));
  const auto window = static_cast<Nanos>(units) * limit.per;
  collections_.push_back(time);
  while (collections_.front() <= time - window) collections_.pop_front();
  if (time - rate_was_over_ >= std::max({kLeastCalm, window, rules_.cooldown})) is_collecting_fast_ = false;
  if (static_cast<double>(collections_.size()) <= limit.count * units) return;
  rate_was_over_ = time;
  if (std::exchange(is_collecting_fast_, true)) return;
  triggers_.push_back(
      {TriggerKind::gc_rate, time,
       fmt::format("{} collections ran within {}, over the limit of {:g}", collections_.size(),
                   format_duration(time - collections_.front()), limit.count) +
           (limit.per == kSecond ? "/s" : "/m")});
}

}  // namespace longpole
