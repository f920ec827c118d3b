#include "runtimes/go/order/legacy_merger.h"

#include <algorithm>

namespace longpole::go {
namespace {

constexpr std::size_t kEventsPerRun = 8192;
// An event may wait for others up to a millisecond later. Past that, what it waits for is taken to be lost.
constexpr std::uint64_t kSkewsPerSecond = 1000;

std::uint64_t next_ticks(const LegacyStream* stream) {
  return stream->cursor.event().ticks;
}

}  // namespace

LegacyMerger::LegacyMerger(go_legacy::Trace& trace)
    : translator_(trace, events_),
      returns_(trace.syscall_returns),
      max_skew_(trace.tables.ticks_per_second / kSkewsPerSecond) {
  for (const go_legacy::Processor& processor : trace.processors)
    streams_.push_back({go_legacy::ProcessorCursor(processor), processor.id});
  for (LegacyStream& stream : streams_) {
    if (stream.cursor.next()) queue_.push_back(&stream);
  }
  std::ranges::stable_sort(queue_, {}, next_ticks);
}

std::span<const go_trace::OrderedEvent> LegacyMerger::next() {
  events_.clear();
  while (!queue_.empty() && events_.size() < kEventsPerRun) step();
  return events_;
}

void LegacyMerger::step() {
  const std::uint64_t now = next_ticks(queue_.front());
  for (; !returns_.empty() && returns_.front().ticks < now; returns_ = returns_.subspan(1))
    translator_.translate(returns_.front());

  for (std::size_t place = 0; place < queue_.size() && next_ticks(queue_[place]) - now <= max_skew_;
       ++place) {
    if (queue_[place]->cursor.event().type == go_legacy::Type::Lost) break;
    if (translator_.translate(*queue_[place])) return move_on(place);
  }
  ++breaks_;
  translator_.forget();
  for (LegacyStream& stream : streams_) stream.goroutine = 0;
  translator_.translate(*queue_.front());
  move_on(0);
}

void LegacyMerger::move_on(std::size_t place) {
  auto at = queue_.begin() + static_cast<std::ptrdiff_t>(place);
  if (!(*at)->cursor.next()) {
    queue_.erase(at);
    return;
  }
  for (; at + 1 != queue_.end() && next_ticks(at[1]) < next_ticks(at[0]); ++at) std::iter_swap(at, at + 1);
}

}  // namespace longpole::go
