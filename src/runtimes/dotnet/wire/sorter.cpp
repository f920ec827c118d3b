#include "runtimes/dotnet/wire/sorter.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/inline.h"

namespace longpole::nettrace {
namespace {

constexpr std::size_t kChunkWords = 8192;
constexpr std::uint32_t kEventsInStep = 64;
constexpr std::uint32_t kManyEvents = 1024;
constexpr std::size_t kMostReserved = 100'000;

}  // namespace

void Sorter::Copies::start_chunk(std::size_t words) {
  if (chunks_used_ == chunks_.size()) chunks_.emplace_back();
  std::vector<Word>& chunk = chunks_[chunks_used_++];
  chunk.resize(std::max(words, kChunkWords));
  room_ = chunk;
}

void Sorter::Copies::clear() {
  const auto used_end = chunks_.begin() + static_cast<std::ptrdiff_t>(std::exchange(chunks_used_, 0));
  for (std::vector<Word>& chunk : std::ranges::subrange(chunks_.begin(), used_end)) {
    if (chunk.size() > kChunkWords) chunk = std::vector<Word>();
  }
  room_ = {};
}

void Sorter::start_run(Ticks ticks) {
  if (ticks < forced_through_) misordered_ = true;
  runs_.push_back({ticks, held_, held_});
  can_run_grow_ = true;
}

void Sorter::grow() {
  room_for_ += kEventsInStep;
  // Reserved memory costs nothing until it is used, whereas each move to a larger place touches new pages.
  if (room_for_ > kManyEvents) events_.reserve(std::min(max_bytes_ / sizeof(Event), kMostReserved));
  events_.resize(room_for_);
}

void Sorter::make_room() {
  if (4 * released_ < held_) release_older_half();
  compact();
}

void Sorter::copy_borrowed_stacks() {
  for (auto run = runs_.rbegin(); run != runs_.rend() && run->end > first_borrower_; ++run) {
    for (std::uint32_t index = std::max(run->next, first_borrower_); index < run->end; ++index) {
      std::span<const Address>& stack = events_[index].stack;
      stack = copies_.of(stack.data(), stack.size());
    }
  }
  first_borrower_ = held_;
}

// Keeps the heap whole. That mostly takes one step, since few threads run at once.
LONGPOLE_INLINE inline void Sorter::replace_first_run(Run run) {
  std::size_t place = 0;
  for (std::size_t child = 1; child < runs_.size(); child = 2 * place + 1) {
    if (child + 1 < runs_.size() && runs_[child] > runs_[child + 1]) ++child;
    if (runs_[child] > run) break;
    runs_[place] = runs_[child];
    place = child;
  }
  runs_[place] = run;
}

void Sorter::release_through(Ticks ticks) {
  std::ranges::make_heap(runs_, std::greater());
  while (!runs_.empty() && runs_.front().ticks <= ticks) {
    const Run run = runs_.front();
    // Its events that are older than any other run's need no look at the heap.
    Ticks until = ticks;
    for (const Run& child : runs_ | std::views::drop(1) | std::views::take(2))
      until = std::min(until, child.ticks);
    std::uint32_t next = run.next;
    do {
      on_event_(events_[next++]);
    } while (next != run.end && events_[next].ticks < until);
    released_ += next - run.next;
    if (next != run.end) {
      replace_first_run({events_[next].ticks, next, run.end});
    } else {
      std::ranges::pop_heap(runs_, std::greater());
      runs_.pop_back();
    }
  }
  std::ranges::sort(runs_, {}, &Run::next);
  can_run_grow_ = !runs_.empty() && runs_.back().end == held_;
  if (4 * released_ >= std::size_t{3} * held_) compact();
}

void Sorter::release_all() {
  release_through(std::numeric_limits<Ticks>::max());
}

void Sorter::release_older_half() {
  std::vector<Ticks> times;
  for (const Run& run : runs_) {
    for (std::uint32_t index = run.next; index < run.end; ++index) times.push_back(events_[index].ticks);
  }
  const auto middle = times.begin() + static_cast<std::ptrdiff_t>((times.size() - 1) / 2);
  std::ranges::nth_element(times, middle);
  forced_through_ = *middle;
  release_through(forced_through_);
}

// The runs are in the order of their places, so no event is overwritten before it has moved.
void Sorter::compact() {
  std::swap(copies_, spare_copies_);
  held_ = 0;
  held_bytes_ = released_ = 0;
  for (Run& run : runs_) {
    const std::uint32_t first = held_;
    for (std::uint32_t index = run.next; index < run.end; ++index) hold(events_[index], Stack::copy);
    run = {run.ticks, first, held_};
  }
  spare_copies_.clear();
  first_borrower_ = held_;
}

}  // namespace longpole::nettrace
