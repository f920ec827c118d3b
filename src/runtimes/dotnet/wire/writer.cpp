#include "runtimes/dotnet/wire/writer.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/id.h"
#include "base/inline.h"
#include "runtimes/dotnet/wire/metadata.h"
#include "runtimes/dotnet/wire/trace_header.h"

namespace longpole::nettrace {
namespace {

constexpr std::size_t kBlockSize = 64 << 10;
constexpr int kBlocksBetweenSequencePoints = 16;
constexpr std::uint16_t kRowsHeaderSize = 20;

// The events are in order, so the stream can say that one thread captured them all.
constexpr std::uint64_t kCaptureThread = 1;

void write_string(ByteWriter& out, std::string_view text) {
  out.fixed<std::uint32_t>(static_cast<std::uint32_t>(text.size())).append(as_bytes(text));
}

void put_varint(std::uint8_t*& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<std::uint8_t>(value | 0x80);
  *out++ = static_cast<std::uint8_t>(value);
}

// GCC 12's std::ranges::copy would take a byte at a time.
LONGPOLE_INLINE inline void put_bytes(std::uint8_t*& out, Bytes bytes) {
  if (!bytes.empty()) std::memcpy(out, bytes.data(), bytes.size());
  out += bytes.size();
}

// Unlike ==, this is compiled without a call.
bool differ(const Guid& one, const Guid& other) {
  return std::memcmp(one.data(), other.data(), sizeof one) != 0;
}

}  // namespace

Writer::Writer(const TraceHeader& header, std::function<void(Bytes)> output)
    : header_(header), output_(std::move(output)), now_(header.start_ticks) {
  ByteWriter preamble;
  write_string(preamble.append(as_bytes(kMagic)), kSerializer);
  output_(preamble.bytes());
  offset_ = preamble.size();
  ByteWriter payload;
  write_trace_header(payload, header);
  write_object(BlockKind::trace, payload.bytes());
}

void Writer::write(const Event& event) {
  now_ = std::max(now_, event.ticks);
  if (event_bytes_ == 0) block_start_ = now_;
  if (event.type->index >= is_described_.size() || !is_described_[event.type->index]) describe(*event.type);
  write_row({.metadata_id = event.type->index + 1,
             .sequence = ++sequence_,
             .capture_thread = kCaptureThread,
             .thread = index_of(event.thread),
             .stack_id = intern_stack(event),
             .ticks = static_cast<std::uint64_t>(now_),
             .activity = event.activity,
             .related_activity = event.related_activity,
             .payload = event.payload});
  if (event_bytes_ + stack_rows_.size() < kBlockSize) return;
  flush();
  if (++blocks_since_sequence_point_ == kBlocksBetweenSequencePoints) write_sequence_point();
}

void Writer::finish() {
  flush();
  write_sequence_point();
  output_({&kNullTag, 1});
}

void Writer::describe(const EventType& type) {
  if (type.index >= is_described_.size()) is_described_.resize(type.index + 1);
  is_described_[type.index] = true;
  ByteWriter record;
  write_metadata(record, type.index + 1, type);
  const Ticks elapsed = metadata_rows_.size() == 0 ? block_start_ : 0;
  metadata_rows_.fixed<std::uint8_t>(kHasPayloadSize)
      .varint(elapsed)
      .varint(record.size())
      .append(record.bytes());
}

std::uint32_t Writer::intern_stack(const Event& event) {
  const std::span<const Address> stack = event.stack;
  if (stack.empty()) return 0;
  const auto [entry, is_new] = stack_ids_.try_emplace(hash_of_stack(event), stack_ids_.size() + 1);
  if (is_new) {
    stack_rows_.fixed<std::uint32_t>(static_cast<std::uint32_t>(stack.size()) * header_.pointer_size);
    for (const Address address : stack) {
      stack_rows_.append({reinterpret_cast<const std::uint8_t*>(&address), header_.pointer_size});
    }
  }
  return entry->second;
}

LONGPOLE_INLINE inline void Writer::write_row(const Row& row) {
  const auto flag_if = [](bool differs, RowFlag flag) { return differs ? flag : 0; };
  const int flags =
      kIsSorted | flag_if(row.metadata_id != previous_.metadata_id, kHasMetadataId) |
      flag_if(row.sequence != previous_.sequence + 1 || row.capture_thread != previous_.capture_thread,
              kHasSequence) |
      flag_if(row.thread != previous_.thread, kHasThread) |
      flag_if(row.stack_id != previous_.stack_id, kHasStackId) |
      flag_if(differ(row.activity, previous_.activity), kHasActivity) |
      flag_if(differ(row.related_activity, previous_.related_activity), kHasRelatedActivity) |
      flag_if(row.payload.size() != previous_.payload.size(), kHasPayloadSize);

  const std::size_t needed = event_bytes_ + kLongestRowHeader + row.payload.size();
  if (needed > event_rows_.size()) event_rows_.resize(2 * needed);
  std::uint8_t* out = &event_rows_[event_bytes_];
  *out++ = static_cast<std::uint8_t>(flags);
  if ((flags & kHasMetadataId) != 0) put_varint(out, row.metadata_id);
  if ((flags & kHasSequence) != 0) {
    put_varint(out, row.sequence - previous_.sequence - 1);
    put_varint(out, row.capture_thread);
    put_varint(out, 0);  // The processor.
  }
  if ((flags & kHasThread) != 0) put_varint(out, row.thread);
  if ((flags & kHasStackId) != 0) put_varint(out, row.stack_id);
  put_varint(out, row.ticks - previous_.ticks);
  if ((flags & kHasActivity) != 0) put_bytes(out, row.activity);
  if ((flags & kHasRelatedActivity) != 0) put_bytes(out, row.related_activity);
  if ((flags & kHasPayloadSize) != 0) put_varint(out, row.payload.size());
  put_bytes(out, row.payload);
  event_bytes_ = out - event_rows_.data();
  previous_ = row;
}

void Writer::flush() {
  write_rows(BlockKind::metadata, metadata_rows_.bytes());
  if (const auto stacks = static_cast<std::uint32_t>(stack_ids_.size()); stacks > stacks_flushed_) {
    ByteWriter payload;
    payload.fixed<std::uint32_t>(stacks_flushed_ + 1).fixed<std::uint32_t>(stacks - stacks_flushed_);
    write_object(BlockKind::stacks, payload.bytes(), stack_rows_.bytes());
    stacks_flushed_ = stacks;
  }
  write_rows(BlockKind::events, Bytes(event_rows_).first(event_bytes_));
  metadata_rows_.clear();
  stack_rows_.clear();
  event_bytes_ = 0;
  previous_ = {};
}

void Writer::write_sequence_point() {
  ByteWriter payload;
  payload.fixed<Ticks>(now_).fixed<std::uint32_t>(1);
  payload.fixed<std::uint64_t>(kCaptureThread).fixed<std::uint32_t>(sequence_);
  write_object(BlockKind::sequence_point, payload.bytes());
  stack_ids_.clear();
  stacks_flushed_ = 0;
  blocks_since_sequence_point_ = 0;
}

void Writer::write_rows(BlockKind kind, Bytes rows) {
  if (rows.empty()) return;
  ByteWriter payload;
  payload.fixed<std::uint16_t>(kRowsHeaderSize).fixed<std::uint16_t>(kCompressedRows);
  payload.fixed<Ticks>(block_start_).fixed<Ticks>(now_);
  write_object(kind, payload.bytes(), rows);
}

void Writer::write_object(BlockKind kind, Bytes payload, Bytes more) {
  const std::uint32_t version = kind == BlockKind::trace ? 4 : 2;
  ByteWriter out;
  out.append(std::array{kBeginTag, kBeginTag, kNullTag});
  out.fixed<std::uint32_t>(version).fixed<std::uint32_t>(version);
  write_string(out, object_name(kind));
  out.fixed<std::uint8_t>(kEndTag);
  if (kind != BlockKind::trace) {
    out.fixed<std::uint32_t>(static_cast<std::uint32_t>(payload.size() + more.size()));
    while ((offset_ + out.size()) % 4 != 0) out.fixed<std::uint8_t>(0);
  }
  object_.clear();
  for (const Bytes part : {out.bytes(), payload, more, Bytes(&kEndTag, 1)})
    object_.insert(object_.end(), part.begin(), part.end());
  output_(object_);
  offset_ += object_.size();
}

}  // namespace longpole::nettrace
