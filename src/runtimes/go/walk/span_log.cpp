#include "runtimes/go/walk/span_log.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <utility>

namespace longpole::go {
namespace {

constexpr std::size_t kMaxRescued = 200'000;
constexpr std::size_t kMaxVisitsPerGoroutine = 1024;
constexpr std::size_t kMinVisitsPerGoroutine = 16;

}  // namespace

void SpanLog::drop_ended_before(Nanos horizon) {
  std::size_t count = 0;
  while (count + 1 < chunks_.size() && chunks_[count]->back().end < horizon) ++count;
  if (count == 0) return;
  drop_chunks(count);
  rescued_.clear();
}

void SpanLog::drop_older_half(std::span<const SpanPosition> latest, Nanos horizon) {
  const std::size_t doomed_chunks = chunks_.size() / 2;
  const SpanPosition kept_from = first_ + doomed_chunks * kChunkSize;
  const std::size_t visits_each =
      std::clamp(size() / (latest.size() + 1), kMinVisitsPerGoroutine, kMaxVisitsPerGoroutine);

  boost::unordered_flat_map<SpanPosition, Span> rescued;
  std::deque<std::pair<SpanPosition, Nanos>>
      trails;  // Breadth first, so that one waker cannot use up the visits.
  for (const SpanPosition start : latest) {
    trails.assign(1, {start, horizon});
    for (std::size_t visits = 0; visits < visits_each && !trails.empty() && rescued.size() < kMaxRescued;
         ++visits) {
      const auto [position, floor] = trails.front();
      trails.pop_front();
      const Span* span = find(position);
      if (span == nullptr || span->end < floor) continue;
      if (position < kept_from) rescued.emplace(position, *span);
      trails.emplace_back(step_back(position, span->previous), floor);
      if (span->has_waker() && span->end - span->start >= kMillisecond) {
        trails.emplace_back(step_back(position, span->detail), std::max(floor, span->start));
      }
    }
  }

  drop_chunks(doomed_chunks);
  rescued_ = std::move(rescued);
}

void SpanLog::add_chunk() {
  if (spare_.empty()) spare_.push_back(std::make_unique_for_overwrite<Chunk>());
  free_ = chunks_.emplace_back(std::move(spare_.back()))->data();
  spare_.pop_back();
}

void SpanLog::drop_chunks(std::size_t count) {
  const auto end = chunks_.begin() + static_cast<std::ptrdiff_t>(count);
  std::move(chunks_.begin(), end, std::back_inserter(spare_));
  chunks_.erase(chunks_.begin(), end);
  first_ += count * kChunkSize;
}

const Span* SpanLog::find_rescued(SpanPosition position) const {
  const auto entry = rescued_.find(position);
  return entry == rescued_.end() ? nullptr : &entry->second;
}

}  // namespace longpole::go
