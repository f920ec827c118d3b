#include "runtimes/dotnet/memory/survivor_tracker.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"

namespace longpole::dotnet {
namespace {

// Calls visit(iterator) for each entry in the range. It may remove that entry.
template <class Map, class Visit>
void for_each_between(Map& objects, Address start, std::uint64_t length, Visit visit) {
  for (auto next = objects.lower_bound(start); next != objects.end() && next->first - start < length;) {
    visit(next++);
  }
}

}  // namespace

void SurvivorTracker::on_allocation(Address address, const Sample& sample, const StackHandle& stack) {
  free_between(address, 1);
  if (scramble(++offered_) % one_in_ != 0) return;
  Object& object = objects_[address] = {sample, stack, newest_number_};
  object.sample.bytes *= one_in_;
  if (objects_.size() >= kMaxObjects) thin_out();
}

void SurvivorTracker::on_event(EventKind kind, PayloadCursor payload) {
  switch (kind) {
    case EventKind::gc_start:
      if (const auto start = parse_gc_start(payload)) on_start(*start);
      break;
    case EventKind::generation_range: on_generation_range(payload); break;
    case EventKind::surviving_ranges: on_ranges(payload, false); break;
    case EventKind::moved_ranges: on_ranges(payload, true); break;
    // The generations are listed again after this, as the collection leaves them.
    case EventKind::heap_history: is_listing_generations_ = false; break;
    case EventKind::gc_end: on_end(payload.u32()); break;
    default: break;
  }
}

void SurvivorTracker::on_start(const GcStart& start) {
  if (blocking_) abandon_blocking();
  if (newest_number_ != 0 && start.number != newest_number_ + 1 && saw_ranges_) {
    // A whole collection is missing, and any object may have moved or died in it.
    objects_.clear();
    warnings_.add(Warning::survivors_lost);
  }
  newest_number_ = start.number;
  (start.is_background ? background_ : blocking_) = start;
  is_listing_generations_ = !start.is_background;
  if (start.is_background) background_listed_survivors_ = false;
  if (!start.is_background) generation_1_.clear();
}

void SurvivorTracker::on_generation_range(PayloadCursor payload) {
  saw_ranges_ = true;
  const std::uint32_t generation = payload.byte();
  const Address start = payload.pointer();
  // In the generations that take new objects, the length in use can lag behind the newest.
  const std::uint64_t used = payload.u64();
  const std::uint64_t length = payload.u64();
  if (generation == 1 && blocking_ && !is_listing_generations_) generation_1_[start] = used;
  // The heaps of large and pinned objects, numbered 3 and 4, go with the oldest generation.
  if (!is_listing_generations_ || !blocking_ ||
      std::min(generation, kOldestGeneration) > blocking_->generation) {
    return;
  }
  for_each_between(objects_, start, length,
                   [&](auto object) { condemned_.insert(objects_.extract(object)); });
}

void SurvivorTracker::on_ranges(PayloadCursor payload, bool have_moved) {
  is_listing_generations_ = false;
  payload.u32();  // The event's index.
  std::uint32_t count = payload.u32();
  payload.skip_runtime_id();
  for (; count > 0 && payload.ok(); --count) {
    const Address from = payload.pointer();
    const Address to = have_moved ? payload.pointer() : from;
    const std::uint64_t length = payload.u64();
    if (!blocking_) {
      background_listed_survivors_ = true;
      for_each_between(objects_, from, length,
                       [](auto object) { object->second.is_listed_by_background = true; });
      continue;
    }
    // Survivors move only into free space, such as a background collection has just swept. So any object that
    // we still track there is dead.
    if (to != from) free_between(to, length);
    for_each_between(condemned_, from, length, [&](auto object) {
      survivors_.push_back(condemned_.extract(object));
      survivors_.back().key() += to - from;
    });
  }
}

void SurvivorTracker::on_end(std::uint32_t number) {
  if (blocking_ && blocking_->number == number) end_blocking();
  if (background_ && background_->number == number) end_background();
}

void SurvivorTracker::end_blocking() {
  for (const auto& [address, object] : condemned_) report(object, false);
  for (Objects::node_type& survivor : survivors_) {
    Object& object = survivor.mapped();
    ++object.survivals;
    object.survived_full = object.survived_full || (blocking_ && blocking_->generation >= kOldestGeneration);
    objects_.insert(std::move(survivor));
  }
  condemned_.clear();
  survivors_.clear();
  blocking_.reset();
}

void SurvivorTracker::end_background() {
  const std::uint32_t number = background_ ? background_->number : 0;
  background_.reset();
  if (!background_listed_survivors_) return;
  for (auto next = objects_.begin(); next != objects_.end();) {
    Object& object = next->second;
    const bool is_listed = std::exchange(object.is_listed_by_background, false);
    // A background collection keeps whatever was allocated while it ran, without examining it.
    const bool was_examined = object.born_after < number;
    if (was_examined && !is_listed) {
      report(object, false);
      next = objects_.erase(next);
      continue;
    }
    object.survived_full = object.survived_full || was_examined;
    ++next;
  }
}

void SurvivorTracker::abandon_blocking() {
  if (!condemned_.empty() || !survivors_.empty()) warnings_.add(Warning::survivors_lost);
  condemned_.clear();
  survivors_.clear();
  blocking_.reset();
}

void SurvivorTracker::free_between(Address start, std::uint64_t length) {
  for_each_between(objects_, start, length, [this](auto object) {
    report(object->second, false);
    objects_.erase(object);
  });
}

void SurvivorTracker::report(const Object& object, bool is_alive) const {
  if (!object.survived_full && object.survivals < 2) {
    if (object.survivals == 1)
      on_survivor_(object.sample, object.stack, is_alive ? Fate::young : Fate::freed_young);
    return;
  }
  const Fate alive = object.survived_full ? Fate::alive : Fate::unconfirmed;
  on_survivor_(object.sample, object.stack, is_alive ? alive : Fate::freed);
}

void SurvivorTracker::thin_out() {
  one_in_ *= 2;
  std::erase_if(objects_, [this](const auto& /*object*/) { return scramble(++offered_) % 2 == 0; });
  for (auto& [address, object] : objects_) object.sample.bytes *= 2;
}

// Samples can fall in step with collections. The newest object at each one is still in use, so it survives,
// and if it is a sample it stands for far more than did. The size of the generation is exact.
void SurvivorTracker::fit_samples_to_generation_1() {
  double used = 0;
  double sampled = 0;
  std::vector<Sample*> samples;
  for (const auto& [start, length] : generation_1_) {
    used += static_cast<double>(length);
    for_each_between(objects_, start, length, [&](auto object) {
      samples.push_back(&object->second.sample);
      sampled += static_cast<double>(object->second.sample.bytes);
    });
  }
  if (sampled <= used) return;
  for (Sample* sample : samples)
    sample->bytes = static_cast<std::uint64_t>(static_cast<double>(sample->bytes) * used / sampled);
}

void SurvivorTracker::finish() {
  fit_samples_to_generation_1();
  // A collection that the recording cuts short has proved nothing either way.
  for (const Objects* objects : {&objects_, &condemned_}) {
    for (const auto& [address, object] : *objects) report(object, true);
  }
  for (const Objects::node_type& survivor : survivors_) report(survivor.mapped(), true);
}

}  // namespace longpole::dotnet
