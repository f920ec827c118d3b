// What a nettrace stream holds, whichever version it is in.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/time.h"
#include "model/ids.h"

namespace longpole::nettrace {

// A reading of the traced machine's clock.
using Ticks = std::int64_t;
using Address = std::uint64_t;
using Guid = std::array<std::uint8_t, 16>;

struct TraceHeader {
  WallTime start{};  // To the millisecond.
  Ticks start_ticks = 0;
  std::int64_t ticks_per_second = kSecond;
  std::uint32_t pointer_size = 8;
  std::uint32_t process_id = 0;
  std::uint32_t processors = 0;
  Nanos sample_period = kMillisecond;  // DOTNET_EventPipeThreadSamplingRate can lengthen it.

  // Clamped, so that sums of damaged times cannot overflow.
  [[nodiscard]] Nanos since_start(Ticks ticks) const {
    const auto elapsed = static_cast<Ticks>(static_cast<std::uint64_t>(ticks) - start_ticks);
    return rescale(elapsed, kSecond, ticks_per_second);
  }
  [[nodiscard]] Ticks ticks_at(Nanos since_start) const {
    return static_cast<Ticks>(static_cast<std::uint64_t>(start_ticks) +
                              rescale(since_start, ticks_per_second, kSecond));
  }

 private:
  // Exact for a clock that counts nanoseconds, and within a nanosecond for months on any other.
  static std::int64_t rescale(std::int64_t value, std::int64_t to, std::int64_t from) {
    constexpr Nanos kMaxOffset = 1'000'000'000 * kSecond;
    if (to == from) [[likely]]
      return std::clamp(value, -kMaxOffset, kMaxOffset);
    const long double scaled = static_cast<long double>(value) * static_cast<long double>(to) / from;
    return static_cast<std::int64_t>(std::clamp<long double>(scaled, -kMaxOffset, kMaxOffset));
  }
};

enum class FieldKind : std::uint8_t {
  object = 1,
  boolean = 3,
  utf16_unit,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  date_time = 16,
  guid,
  utf16_string,
  array,
  varint,
  varuint,
  fixed_array,
  utf8_unit,
  relative_array,
  absolute_array,
  boolean8
};

struct Field {
  std::string name;
  FieldKind kind = FieldKind::object;
  std::vector<Field> parts;  // An object's fields, or the one element type of an array.
  std::uint16_t length = 0;  // Of a fixed array.
};

struct EventType {
  std::string provider;
  std::uint32_t id = 0;
  std::string name;  // The runtime's own events have neither a name nor fields.
  std::uint64_t keywords = 0;
  std::uint32_t version = 0;
  std::uint32_t level = 0;
  std::vector<Field> fields;
  // The fields and tags as versions 4 and 5 encode them, for writing back; empty if read from version 6.
  std::vector<std::uint8_t> encoded_fields;
  std::uint32_t index = 0;  // Its place in the TypeTable.
};

// Its spans last only for the callback that receives it.
struct Event {
  const EventType* type = nullptr;
  Ticks ticks = 0;
  ThreadId thread{};
  Guid activity{};
  Guid related_activity{};
  std::span<const Address> stack;  // Innermost first.
  Bytes payload;
  std::uint64_t stack_hash = 0;  // The hash_of() the stack as it was read, or zero if that is not known.
};

// The hash is wide enough to be used as a key in place of the stack itself.
inline std::uint64_t hash_of(std::span<const Address> stack) {
  // Two independent chains, with one multiplication per address, for speed: stacks are deep, and
  // nearly every event has one.
  const auto mix = [](std::uint64_t hash, Address address) {
    return std::rotl((hash ^ address) * 0x9e3779b97f4a7c15, 29);
  };
  std::uint64_t even = stack.size();
  std::uint64_t odd = stack.size() % 2 == 0 ? 1 : scramble(stack.back());
  for (std::size_t at = 1; at < stack.size(); at += 2) {
    even = mix(even, stack[at - 1]);
    odd = mix(odd, stack[at]);
  }
  return scramble(scramble(even) ^ odd);
}

// Many events share a stack, so the reader works out its hash only once. The stack must not be empty.
inline std::uint64_t hash_of_stack(const Event& event) {
  return event.stack_hash != 0 ? event.stack_hash : hash_of(event.stack);
}

}  // namespace longpole::nettrace
