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
// next(). An event that has to wait for another thread is read again after rewind().
class EventCursor {
 public:
  using Mark = const std::uint8_t*;

  EventCursor() = default;
  explicit EventCursor(std::span<const Batch> batches) : batches_(batches) {}

  LONGPOLE_INLINE bool next() {
    if (at_ >= end_) [[unlikely]] {
      if (!open_next_batch()) return false;
    }
    const std::uint8_t* at = at_;
    type_ = static_cast<Type>(*at++);
    ticks_ += read_varint_unchecked(at);
    at_ = at;
    return true;
  }

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] std::uint64_t ticks() const { return ticks_; }

  LONGPOLE_INLINE Arguments read_arguments(std::size_t count) {
    static_assert(1 + (1 + kMaxArguments) * kMaxVarintSize <= kPayloadPadding);
    Arguments arguments{};
    const std::uint8_t* at = at_;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) arguments[i] = read_varint_unchecked(at);
    if (at > end_) [[unlikely]]
      throw_overrun();
    at_ = at;
    return arguments;
  }

  [[nodiscard]] Mark mark() const {
    return at_;
  }
  void rewind(Mark mark) {
    at_ = mark;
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

  [[noreturn, gnu::noinline]] static void throw_overrun() {
    throw Damage("an event runs past its batch");
  }

  const std::uint8_t* at_ = nullptr;
  const std::uint8_t* end_ = nullptr;
  std::uint64_t ticks_ = 0;
  Type type_{};
  std::span<const Batch> batches_;  // No batch is empty.
};

}  // namespace longpole::go_trace
