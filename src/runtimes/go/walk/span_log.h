// Recent history of all goroutines, as one log of spans in the order that they ended. Each span points
// back to its goroutine's previous one and to its waker's, so a path is walked without searching.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "base/inline.h"
#include "base/time.h"
#include "model/path.h"

namespace longpole::go {

// Counts spans from the start of the trace. The first is too far from kNoSpan to point back to it.
using SpanPosition = std::uint64_t;
inline constexpr SpanPosition kNoSpan = 0;
inline constexpr SpanPosition kFirstSpan = SpanPosition{1} << 32;

// A goroutine in one state.
struct Span {
  static constexpr std::uint16_t kFullSlack = 0x7fff;

  Nanos start;
  Nanos end;
  GoroutineId goroutine;
  // How far back in the log the span before it is, or 0. Before a goroutine's first comes its creator's.
  std::uint32_t previous;
  // For a wait: how far back its waker's span is, or 0 if it cannot be followed.
  // For running time: the StackId of Link::before.
  std::uint32_t detail;
  StackId stack;
  Kind kind;
  Evidence evidence : 7;
  // Only if this is set can the waiter have created the waker, or one of its creators.
  bool waker_is_younger : 1;
  // The fraction of a wait that only its waker was responsible for.
  std::uint16_t slack;

  [[nodiscard]] bool has_waker() const { return kind != Kind::running && detail != 0; }
};

inline std::uint32_t distance_back(SpanPosition from, SpanPosition to) {
  return from - to <= std::numeric_limits<std::uint32_t>::max() ? static_cast<std::uint32_t>(from - to) : 0;
}

inline SpanPosition step_back(SpanPosition from, std::uint32_t distance) {
  return distance == 0 ? kNoSpan : from - distance;
}

class SpanLog {
 public:
  [[nodiscard]] SpanPosition next_position() const { return next_; }
  [[nodiscard]] std::size_t size() const { return next_ - first_; }

  LONGPOLE_INLINE Span& append() {
    if (next_++ % kChunkSize == 0) [[unlikely]]
      add_chunk();
    return *free_++;
  }

  // Null if it was dropped.
  [[nodiscard]] const Span* find(SpanPosition position) const {
    if (position < first_) [[unlikely]]
      return find_rescued(position);
    return &(*chunks_[(position - first_) / kChunkSize])[position % kChunkSize];
  }

  void drop_ended_before(Nanos horizon);
  // Gives back the memory that dropped spans had, which is otherwise kept for new ones.
  void shrink_to_fit() { spare_.clear(); }

  // Drops the older half, but rescues a bounded number of spans behind each of `latest`, back to
  // `horizon`. Busy goroutines fill the log, while a long request mostly waits and needs few.
  void drop_older_half(std::span<const SpanPosition> latest, Nanos horizon);

 private:
  static constexpr std::size_t kChunkSize = 1024;
  using Chunk = std::array<Span, kChunkSize>;

  void add_chunk();
  void drop_chunks(std::size_t count);
  [[nodiscard]] const Span* find_rescued(SpanPosition position) const;

  std::vector<std::unique_ptr<Chunk>> chunks_;  // Not a deque: a walk looks up far more than the log drops.
  std::vector<std::unique_ptr<Chunk>> spare_;
  Span* free_ = nullptr;
  SpanPosition first_ = kFirstSpan;  // The position at which the oldest chunk starts.
  SpanPosition next_ = kFirstSpan;
  boost::unordered_flat_map<SpanPosition, Span> rescued_;
};

}  // namespace longpole::go
