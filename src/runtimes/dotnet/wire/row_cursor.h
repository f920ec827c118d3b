// Walks the rows of an event block, or of a metadata block before version 6.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "base/bytes.h"
#include "base/inline.h"
#include "runtimes/dotnet/wire/event.h"

namespace longpole::nettrace {

// In a compressed row, the fields that differ from the row before.
enum RowFlag : std::uint8_t {
  kHasMetadataId = 1,
  kHasSequence = 2,
  kHasThread = 4,
  kHasStackId = 8,
  kHasActivity = 16,  // In version 6, a list of labels.
  kHasRelatedActivity = 32,
  kIsSorted = 64,
  kHasPayloadSize = 128
};

inline constexpr std::uint16_t kCompressedRows = 1;
// Of a compressed row: its flags, eight numbers and two ids.
inline constexpr std::size_t kLongestRowHeader = 1 + 8 * kMaxVarintSize + 2 * sizeof(Guid);

struct Row {
  std::uint32_t metadata_id = 0;
  std::uint32_t sequence = 0;
  std::uint64_t capture_thread = 0;
  std::uint64_t thread = 0;  // In version 6, threads are indexes into a table.
  std::uint32_t stack_id = 0;
  std::uint32_t labels_id = 0;
  std::uint64_t ticks = 0;
  Guid activity{};
  Guid related_activity{};
  bool is_sorted = false;  // No later row of the stream is older.
  Bytes payload;
};

class RowCursor {
 public:
  RowCursor(Bytes block, std::uint32_t version) : cursor_(block), has_labels_(version >= 6) {
    const auto header_size = cursor_.fixed<std::uint16_t>();
    is_compressed_ = (cursor_.fixed<std::uint16_t>() & kCompressedRows) != 0;
    cursor_.take(header_size - std::uint64_t{4});
    at_ = quick_until_ = cursor_.rest().data();
    end_ = at_ + cursor_.rest().size();
    if (is_compressed_ && cursor_.rest().size() > kLongestRowHeader) quick_until_ = end_ - kLongestRowHeader;
  }

  // False at the end of the block, and at damage.
  bool next() {
    if (at_ == end_) return false;
    cursor_ = ByteCursor({at_, end_});
    if (is_compressed_) {
      read_compressed();
    } else {
      read_plain();
    }
    at_ = end_ - cursor_.rest().size();
    return cursor_.ok();
  }

  // A quicker next() for the usual row: one that is compressed, is well inside the block, and has the next
  // sequence number of the same capture thread. If it returns false, those and the time are unchanged, and
  // next() must follow.
  LONGPOLE_INLINE bool next_in_run() {
    const std::uint8_t* at = at_;
    if (at >= quick_until_) return false;
    const std::uint8_t flags = *at++;
    if ((flags & kHasSequence) != 0) return false;
    std::uint64_t elapsed = 0;
    if ((flags & kHasMetadataId) != 0 && !read_short(at, row_.metadata_id)) return false;
    if ((flags & kHasThread) != 0 && !read_short(at, row_.thread)) return false;
    if ((flags & kHasStackId) != 0 && !read_short(at, row_.stack_id)) return false;
    if (!read_short(at, elapsed)) return false;
    if ((flags & (kHasActivity | kHasRelatedActivity)) != 0 && !read_activities(at, flags)) return false;
    std::size_t size = row_.payload.size();
    if ((flags & kHasPayloadSize) != 0 && !read_short(at, size)) return false;
    if (size > static_cast<std::size_t>(end_ - at)) return false;
    ++row_.sequence;
    row_.ticks += elapsed;
    row_.is_sorted = (flags & kIsSorted) != 0;
    row_.payload = {at, size};
    at_ = at + size;
    return true;
  }

  [[nodiscard]] const Row& row() const { return row_; }
  [[nodiscard]] bool ok() const { return cursor_.ok(); }

 private:
  // False for a number of over four bytes.
  template <class Number>
  LONGPOLE_INLINE static bool read_short(const std::uint8_t*& at, Number& number) {
    std::uint32_t value = at[0];
    if (value < 0x80) {
      at += 1;
    } else if (value += (at[1] - 1U) << 7; at[1] < 0x80) {  // The 1 takes away the last byte's top bit.
      at += 2;
    } else if (value += (at[2] - 1U) << 14; at[2] < 0x80) {
      at += 3;
    } else if (value += (at[3] - 1U) << 21; at[3] < 0x80) {
      at += 4;
    } else {
      return false;
    }
    number = value;
    return true;
  }

  LONGPOLE_INLINE bool read_activities(const std::uint8_t*& at, std::uint8_t flags) {
    if (has_labels_) return (flags & kHasActivity) == 0 || read_short(at, row_.labels_id);
    if ((flags & kHasActivity) != 0)
      std::memcpy(&row_.activity, std::exchange(at, at + sizeof(Guid)), sizeof(Guid));
    if ((flags & kHasRelatedActivity) != 0)
      std::memcpy(&row_.related_activity, std::exchange(at, at + sizeof(Guid)), sizeof(Guid));
    return true;
  }

  std::uint32_t varint32() { return static_cast<std::uint32_t>(cursor_.varint()); }

  void read_compressed() {
    const std::uint8_t flags = cursor_.byte();
    if ((flags & kHasMetadataId) != 0) row_.metadata_id = varint32();
    if ((flags & kHasSequence) != 0) {
      row_.sequence += varint32();
      row_.capture_thread = cursor_.varint();
      cursor_.varint();  // The processor.
    }
    ++row_.sequence;
    if ((flags & kHasThread) != 0) row_.thread = cursor_.varint();
    if ((flags & kHasStackId) != 0) row_.stack_id = varint32();
    row_.ticks += cursor_.varint();
    if (has_labels_) {
      if ((flags & kHasActivity) != 0) row_.labels_id = varint32();
    } else {
      if ((flags & kHasActivity) != 0) row_.activity = cursor_.fixed<Guid>();
      if ((flags & kHasRelatedActivity) != 0) row_.related_activity = cursor_.fixed<Guid>();
    }
    row_.is_sorted = (flags & kIsSorted) != 0;
    row_.payload = cursor_.take((flags & kHasPayloadSize) != 0 ? varint32() : row_.payload.size());
  }

  void read_plain() {
    cursor_.fixed<std::uint32_t>();  // The row's size, which its payload's size implies.
    const auto id_and_flag = cursor_.fixed<std::uint32_t>();
    row_.metadata_id = id_and_flag & 0x7fffffff;
    row_.is_sorted = id_and_flag >> 31 != 0;
    row_.sequence = cursor_.fixed<std::uint32_t>();
    row_.thread = cursor_.fixed<std::uint64_t>();
    row_.capture_thread = cursor_.fixed<std::uint64_t>();
    cursor_.fixed<std::uint32_t>();  // The processor.
    row_.stack_id = cursor_.fixed<std::uint32_t>();
    row_.ticks = cursor_.fixed<std::uint64_t>();
    if (has_labels_) {
      row_.labels_id = cursor_.fixed<std::uint32_t>();
    } else {
      row_.activity = cursor_.fixed<Guid>();
      row_.related_activity = cursor_.fixed<Guid>();
    }
    row_.payload = cursor_.take(cursor_.fixed<std::uint32_t>());
    if (!has_labels_ && !cursor_.at_end()) cursor_.take((0 - row_.payload.size()) % 4);
  }

  ByteCursor cursor_;
  const std::uint8_t* at_ = nullptr;
  const std::uint8_t* quick_until_ = nullptr;  // Before this, a row's header cannot pass the block's end.
  const std::uint8_t* end_ = nullptr;
  bool has_labels_;
  bool is_compressed_ = false;
  Row row_;
};

}  // namespace longpole::nettrace
