// Walks the rows of an event block, or of a metadata block before version 6.
#pragma once

#include <cstdint>

#include "base/bytes.h"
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
  }

  // False at the end of the block, and at damage.
  bool next() {
    if (cursor_.at_end()) return false;
    if (is_compressed_) {
      read_compressed();
    } else {
      read_plain();
    }
    return cursor_.ok();
  }

  [[nodiscard]] const Row& row() const { return row_; }
  [[nodiscard]] bool ok() const { return cursor_.ok(); }

 private:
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
  bool has_labels_;
  bool is_compressed_ = false;
  Row row_;
};

}  // namespace longpole::nettrace
