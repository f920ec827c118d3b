// Steps through the events of one thread in one generation.
#pragma once

#include <cstdint>
#include <span>

#include "base/bytes.h"
#include "base/inline.h"
#include "runtimes/go/wire/event_types.h"
#include "runtimes/go/wire/framer.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go_trace {

// After next(), the type and time of an event are known, and read_arguments() must come before the next
// next(). It is cheap to copy, so an event that has to wait for another thread is read from a copy.
class EventCursor {
 public:
  EventCursor() = default;
  explicit EventCursor(std::span<const Batch> batches) : batches_(batches) {}

  bool next() {
    if (!has_more_in_batch() && !open_next_batch()) return false;
    next_in_batch();
    return true;
  }

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] std::uint64_t ticks() const { return ticks_; }

  Arguments read_arguments() {
    const Arguments arguments = read_arguments_unchecked(type_);
    if (at_ > end_) throw Damage("an event runs past its batch");
    return arguments;
  }

  // These are for a loop that stays within a batch. The arguments are sound if it then has more.
  LONGPOLE_INLINE Arguments read_arguments_unchecked(Type type) {
    static_assert(1 + (1 + kMaxArguments) * kMaxVarintSize <= kPayloadPadding);
    Arguments arguments{};
#pragma GCC unroll 4
    for (std::size_t i = 0; i < spec_of(type).argument_count; ++i) arguments[i] = read_varint();
    return arguments;
  }
  [[nodiscard]] bool has_more_in_batch() const {
    return at_ < end_;
  }
  LONGPOLE_INLINE void next_in_batch() {
    type_ = static_cast<Type>(*at_++);
    ticks_ += read_varint();
  }
  // Catches up with a copy that is still in the same batch.
  LONGPOLE_INLINE void move_to(const EventCursor& copy) {
    at_ = copy.at_;
    ticks_ = copy.ticks_;
    type_ = copy.type_;
  }

 private:
  bool open_next_batch() {
    if (batches_.empty()) return false;
    at_ = batches_.front().payload.data();
    end_ = at_ + batches_.front().payload.size();
    ticks_ = batches_.front().ticks;
    batches_ = batches_.subspan(1);
    return true;
  }

  // Each field of each type has a copy of this, and mostly keeps its length, so the branches are predicted.
  LONGPOLE_INLINE std::uint64_t read_varint() {
    std::uint64_t value = 0;
#pragma GCC unroll 4
    for (unsigned shift = 0; shift < 28; shift += 7) {
      const std::uint64_t byte = *at_++;
      if (byte < 0x80) return value | byte << shift;
      value |= (byte & 0x7f) << shift;
    }
    for (unsigned shift = 28; shift < 64; shift += 7) {
      const std::uint64_t byte = *at_++;
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  const std::uint8_t* at_ = nullptr;
  const std::uint8_t* end_ = nullptr;
  std::uint64_t ticks_ = 0;
  Type type_{};
  std::span<const Batch> batches_;  // No batch is empty.
};

}  // namespace longpole::go_trace
