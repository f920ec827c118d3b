#include "runtimes/dotnet/wire/framer.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace longpole::nettrace {
namespace {

constexpr std::size_t kTraceObjectSize = 48;
constexpr std::size_t kMaxObjectName = 64;
constexpr std::size_t kLongestPadding = 3;
// This many bytes are enough to recognise a block.
constexpr std::size_t kSignatureSize = 33;

BlockKind kind_named(std::string_view name) {
  for (const BlockKind kind : {BlockKind::events, BlockKind::stacks, BlockKind::sequence_point,
                               BlockKind::metadata, BlockKind::trace}) {
    if (name == object_name(kind)) return kind;
  }
  return BlockKind::unknown;
}

// If an object of a known kind starts here, the length of its header through its size field. Otherwise zero.
std::size_t object_header_size(Bytes bytes) {
  if (bytes[0] != kBeginTag || bytes[1] != kBeginTag || bytes[2] != kNullTag) return 0;
  ByteCursor cursor(bytes.first(kSignatureSize));
  cursor.take(11);
  const BlockKind kind = kind_named(as_text(cursor.take(cursor.fixed<std::uint32_t>())));
  const bool is_closed = cursor.byte() == kEndTag;
  cursor.take(4);
  const bool is_known = cursor.ok() && is_closed && kind != BlockKind::unknown && kind != BlockKind::trace;
  return is_known ? kSignatureSize - cursor.rest().size() : 0;
}

// Finds the amount of padding for which the payload is followed by an end tag, and then by the next
// object or the end mark.
std::optional<std::size_t> find_padding(Bytes padded, std::size_t size) {
  for (std::size_t padding = 0; padding <= kLongestPadding && padding + size < padded.size(); ++padding) {
    const Bytes after = padded.subspan(padding + size);
    if (after[0] == kEndTag && (after.size() == 1 || after[1] == kBeginTag || after[1] == kNullTag))
      return padding;
  }
  return std::nullopt;
}

// In version 6, only event blocks have a header that can be recognised: its size, and a flag.
bool starts_event_block(Bytes bytes) {
  return static_cast<BlockKind>(bytes[3]) == BlockKind::events && bytes[4] == 20 && bytes[5] == 0 &&
         bytes[6] <= 1 && bytes[7] == 0;
}

}  // namespace

std::string_view object_name(BlockKind kind) {
  switch (kind) {
    case BlockKind::trace: return "Trace";
    case BlockKind::events: return "EventBlock";
    case BlockKind::metadata: return "MetadataBlock";
    case BlockKind::sequence_point: return "SPBlock";
    case BlockKind::stacks: return "StackBlock";
    default: return {};
  }
}

void Framer::feed(Bytes chunk) {
  // If it is known where the held block ends, only that much is copied, and later blocks are read in place.
  while (!partial_.empty() && !chunk.empty() && !has_stopped()) {
    const std::uint64_t held_until = offset_ + partial_.size();
    const std::size_t size = block_end_ > held_until
                                 ? std::min<std::uint64_t>(block_end_ - held_until, chunk.size())
                                 : chunk.size();
    partial_.insert(partial_.end(), chunk.begin(), chunk.begin() + static_cast<std::ptrdiff_t>(size));
    chunk = chunk.subspan(size);
    const auto used = static_cast<std::ptrdiff_t>(take_all(partial_));
    partial_.erase(partial_.begin(), partial_.begin() + used);
  }
  if (chunk.empty() || has_stopped()) return;
  const Bytes rest = chunk.subspan(take_all(chunk));
  partial_.assign(rest.begin(), rest.end());
}

void Framer::finish() {
  is_finished_ = true;
  if (can_search()) take_all(std::exchange(partial_, {}));
}

std::size_t Framer::take_all(Bytes input) {
  std::size_t used = 0;
  while (used < input.size() && !has_stopped()) {
    const Bytes rest = input.subspan(used);
    std::size_t size = 0;
    if (is_searching_) {
      size = search(rest);
      if (size == 0 && is_searching_) break;
    } else {
      size = take_one(rest);
      if (size > 0) whole_bytes_ = offset_ + size;
      const bool is_lost = size == 0 && (!error_.empty() || is_finished_);
      // An end mark with blocks after it was damage too.
      is_searching_ = (is_lost || ended_) && can_search();
      if (size == 0 && !is_searching_) break;
      size = std::max<std::size_t>(size, 1);
    }
    if (size > 0 && whole_bytes_ <= offset_) on_skipped_(offset_, offset_ + size);
    used += size;
    offset_ += size;
  }
  return used;
}

std::size_t Framer::take_one(Bytes input) {
  if (offset_ == 0) return take_preamble(input);
  return has_objects_ ? take_object(input) : take_block(input);
}

std::size_t Framer::search(Bytes input) {
  std::size_t at = 0;
  for (; at + kSignatureSize <= input.size(); ++at) {
    const Bytes rest = input.subspan(at);
    if (has_objects_) {
      const std::size_t header_size = object_header_size(rest);
      if (header_size == 0) continue;
      const std::size_t size = ByteCursor(rest.subspan(header_size - 4)).fixed<std::uint32_t>();
      if (size > kMaxBlockSize) continue;
      if (rest.size() < header_size + size + kLongestPadding + 2 && !is_finished_) break;
      const std::optional<std::size_t> padding = find_padding(rest.subspan(header_size), size);
      if (!padding) continue;
      shift_ = 0 - (offset_ + at + header_size + *padding);
    } else if (!starts_event_block(rest)) {
      continue;
    }
    is_searching_ = ended_ = false;
    error_.clear();
    on_block_({BlockKind::skipped, {}, whole_bytes_});
    break;
  }
  return at;
}

std::size_t Framer::take_preamble(Bytes input) {
  ByteCursor cursor(input);
  const std::string_view magic = as_text(cursor.take(kMagic.size()));
  const auto serializer_size = cursor.fixed<std::uint32_t>();
  if (!cursor.ok()) return 0;
  if (magic != kMagic) return fail("no nettrace signature");

  has_objects_ = serializer_size != 0;
  if (has_objects_) {
    const std::string_view serializer = as_text(cursor.take(kSerializer.size()));
    if (!cursor.ok()) return 0;
    if (serializer != kSerializer) return fail("an unknown kind of nettrace header");
  } else {
    version_ = cursor.fixed<std::uint32_t>();
    cursor.fixed<std::uint32_t>();  // A newer minor version stays readable.
    if (!cursor.ok()) return 0;
    if (version_ != kNewestVersion) {
      return fail(fmt::format("nettrace version {}, where 4 to {} are known", version_, kNewestVersion));
    }
  }
  return input.size() - cursor.rest().size();
}

std::size_t Framer::take_object(Bytes input) {
  if (input[0] == kNullTag) {
    ended_ = true;
    return 1;
  }
  ByteCursor cursor(input);
  const auto used = [&] { return input.size() - cursor.rest().size(); };
  const Bytes tags = cursor.take(3);
  const auto version = cursor.fixed<std::uint32_t>();
  const auto oldest_reader = cursor.fixed<std::uint32_t>();
  const auto name_size = cursor.fixed<std::uint32_t>();
  if (!cursor.ok()) return 0;
  if (tags[0] != kBeginTag || tags[1] != kBeginTag || tags[2] != kNullTag || name_size > kMaxObjectName) {
    return fail("bytes that do not start a block");
  }
  const BlockKind kind = kind_named(as_text(cursor.take(name_size)));
  cursor.byte();

  std::size_t size = kTraceObjectSize;
  if (kind != BlockKind::trace) {
    size = cursor.fixed<std::uint32_t>();
    if (size > kMaxBlockSize) {
      return fail(
          fmt::format("a block that claims {} bytes, over the limit of {} MiB,", size, kMaxBlockSize >> 20));
    }
    cursor.take((0 - (offset_ + shift_ + used())) % 4);
  }
  if (cursor.ok()) block_end_ = offset_ + used() + size + 1;
  const Bytes payload = cursor.take(size);
  const std::uint8_t last = cursor.byte();
  if (!cursor.ok()) return 0;
  if (last != kEndTag) return fail("a block that does not end where it says");

  if (kind == BlockKind::trace && version_ == 0) {
    if (version < 4 || oldest_reader > 5) {
      return fail(fmt::format("nettrace version {}, where 4 to {} are known", version, kNewestVersion));
    }
    version_ = std::min(version, 5U);
  }
  on_block_({kind, payload, offset_});
  return used();
}

std::size_t Framer::take_block(Bytes input) {
  ByteCursor cursor(input);
  const auto header = cursor.fixed<std::uint32_t>();
  const Bytes payload = cursor.take(header & 0xffffff);
  if (!cursor.ok()) return 0;
  const auto kind = static_cast<BlockKind>(header >> 24);
  // Version 6 may gain new kinds, so only the next block's header tells an unknown kind from damage.
  if (kind > BlockKind::labels && can_search()) {
    const auto next = static_cast<BlockKind>(cursor.fixed<std::uint32_t>() >> 24);
    if (!cursor.ok()) return 0;
    if (next > BlockKind::labels && next != kind) return fail("bytes that do not start a block");
  }
  if (kind == BlockKind::end) {
    ended_ = true;
  } else {
    on_block_({kind > BlockKind::labels ? BlockKind::unknown : kind, payload, offset_});
  }
  return sizeof header + payload.size();
}

std::size_t Framer::fail(std::string_view what) {
  error_ = fmt::format("{} at byte {}", what, offset_);
  if (first_error_.empty()) first_error_ = error_;
  return 0;
}

}  // namespace longpole::nettrace
