// How an ordered event is written in a run. Every byte crosses from one core to another, so the details that
// most passes ignore are there only on request: the thread, sequence numbers, and what an annotation says.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "base/id.h"
#include "base/inline.h"
#include "base/time.h"
#include "model/ids.h"
#include "runtimes/go/wire/event_types.h"

namespace longpole::go {

using Word = std::uint32_t;

// A live goroutine's place in a table. Places are reused.
enum class Slot : Word { none };

// Where an event's fields are, in words. It starts with a head, which has its type, flags and goroutine, and
// then its time. The details come last.
struct PackedLayout {
  static constexpr std::uint8_t kTime = 1;
  static constexpr std::uint8_t kTarget = 3;
  static constexpr std::uint8_t kLeastSize = 3;
  static constexpr std::size_t kMaxSize = 6 + 2 * go_trace::kMaxArguments;

  static constexpr Word kHasNewTarget = 1U << 8;
  static constexpr Word kMayBeLate = 1U << 9;  // Its timestamp may lie after the end of its generation.
  static constexpr int kSlotShift = 10;

  struct Argument {
    std::uint8_t at = 0;
    std::uint8_t size = 0;
  };

  std::array<Argument, go_trace::kMaxArguments> arguments{};
  bool has_target = false;
  std::uint8_t size = kLeastSize;  // The thread is the first of the details.
  std::uint8_t detailed_size = kLeastSize;
};

constexpr bool creates_goroutine(go_trace::Type type) {
  using enum go_trace::Type;
  return type == GoCreate || type == GoCreateBlocked || type == GoCreateSyscall;
}

constexpr bool describes_goroutine(go_trace::Type type) {
  return type == go_trace::Type::GoStatus || type == go_trace::Type::GoStatusStack;
}

inline constexpr std::array<PackedLayout, 256> kPackedLayouts = [] {
  using enum go_trace::Type;
  using go_trace::Meaning;
  std::array<PackedLayout, 256> layouts{};
  for (std::size_t byte = 0; byte < layouts.size(); ++byte) {
    const auto type = static_cast<go_trace::Type>(byte);
    const go_trace::TypeSpec& spec = go_trace::spec_of(type);
    if (!spec.is_timed) continue;
    const bool moves_target =
        type == GoStart || type == GoUnblock || type == GoSwitch || type == GoSwitchDestroy;
    const bool has_only_details =
        moves_target || type == UserRegionBegin || type == UserRegionEnd || type == UserLog;

    PackedLayout& layout = layouts[byte];
    layout.has_target =
        moves_target || creates_goroutine(type) || describes_goroutine(type) || type == GCMarkAssistActive;
    std::uint8_t next = PackedLayout::kLeastSize + (layout.has_target ? 1 : 0);
    const auto place_arguments = [&](bool details) {
      for (std::size_t i = 0; i < spec.argument_count; ++i) {
        const Meaning meaning = spec.arguments[i].meaning;
        if (details != (meaning == Meaning::sequence || (has_only_details && meaning != Meaning::stack)))
          continue;
        const std::uint8_t size = meaning == Meaning::string || meaning == Meaning::stack ? 1 : 2;
        layout.arguments[i] = {next, size};
        next += size;
      }
    };
    place_arguments(false);
    layout.size = next;
    next += 2;
    place_arguments(true);
    layout.detailed_size = next;
  }
  return layouts;
}();

constexpr const PackedLayout& layout_of(go_trace::Type type) {
  return kPackedLayouts[index_of(type)];
}

// Fills in one event. With a constant type, each call is a store or two.
class EventPacker {
 public:
  LONGPOLE_INLINE EventPacker(Word* words, go_trace::Type type, Slot self, Word flags, Nanos time)
      : words_(words), layout_(layout_of(type)) {
    words_[0] = static_cast<Word>(type) | flags | static_cast<Word>(self) << PackedLayout::kSlotShift;
    put_wide(PackedLayout::kTime, time);
  }

  // Returns where the next event starts.
  LONGPOLE_INLINE Word* finish(Slot target, const go_trace::Arguments& arguments, std::uint64_t thread,
                               bool with_details) {
    if (layout_.has_target) words_[PackedLayout::kTarget] = static_cast<Word>(target);
    if (with_details) put_wide(layout_.size, thread);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto [at, size] = layout_.arguments[i];
      if (at >= layout_.size && !with_details) continue;
      // No table is so large that it has the highest id.
      if (size == 1)
        words_[at] =
            static_cast<Word>(std::min<std::uint64_t>(arguments[i], std::numeric_limits<Word>::max()));
      if (size == 2) put_wide(at, arguments[i]);
    }
    return words_ + (with_details ? layout_.detailed_size : layout_.size);
  }

 private:
  // After a memcpy, the compiler would have to read all of the orderer's state again.
  LONGPOLE_INLINE void put_wide(std::size_t at, std::uint64_t value) {
    words_[at] = static_cast<Word>(value);
    words_[at + 1] = static_cast<Word>(value >> 32);
  }

  Word* words_;
  const PackedLayout& layout_;
};

// A view of one event in a run. With a constant type, each call is one load.
class PackedEvent {
 public:
  LONGPOLE_INLINE PackedEvent(const Word* words, go_trace::Type type) : words_(words), type_(type) {}
  explicit PackedEvent(const Word* words) : PackedEvent(words, type_at(words)) {}

  LONGPOLE_INLINE static go_trace::Type type_at(const Word* words) {
    return static_cast<go_trace::Type>(*words & 0xff);
  }

  [[nodiscard]] LONGPOLE_INLINE go_trace::Type type() const { return type_; }
  [[nodiscard]] LONGPOLE_INLINE bool has(Word flag) const { return (*words_ & flag) != 0; }
  [[nodiscard]] LONGPOLE_INLINE Nanos time() const { return static_cast<Nanos>(wide(PackedLayout::kTime)); }
  [[nodiscard]] LONGPOLE_INLINE Slot self() const {
    return static_cast<Slot>(*words_ >> PackedLayout::kSlotShift);
  }
  [[nodiscard]] LONGPOLE_INLINE Slot target() const {
    return layout_of(type_).has_target ? static_cast<Slot>(words_[PackedLayout::kTarget]) : Slot::none;
  }

  // Zero if its type has no such argument. It must not be a detail that the run lacks.
  LONGPOLE_INLINE std::uint64_t operator[](std::size_t argument) const {
    const auto [at, size] = layout_of(type_).arguments[argument];
    if (size == 0) return 0;
    return size == 1 ? words_[at] : wide(at);
  }
  // Only for a run with details.
  [[nodiscard]] LONGPOLE_INLINE ThreadId thread() const { return ThreadId{wide(layout_of(type_).size)}; }

  [[nodiscard]] LONGPOLE_INLINE const Word* end(bool has_details) const {
    return words_ + (has_details ? layout_of(type_).detailed_size : layout_of(type_).size);
  }

 private:
  [[nodiscard]] LONGPOLE_INLINE std::uint64_t wide(std::size_t at) const {
    return words_[at] | std::uint64_t{words_[at + 1]} << 32;
  }

  const Word* words_;
  go_trace::Type type_;
};

}  // namespace longpole::go
