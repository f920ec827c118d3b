#include "formats/nettrace/framer.h"

#include <fmt/format.h>

namespace longpole::nettrace {
namespace {

constexpr std::size_t kTraceObjectSize = 48;
constexpr std::size_t kMaxObjectName = 64;

BlockKind kind_named(std::string_view name) {
  for (const BlockKind kind : {BlockKind::events, BlockKind::stacks, BlockKind::sequence_point,
                               BlockKind::metadata, BlockKind::trace}) {
    if (name == object_name(kind)) return kind;
  }
  return BlockKind::unknown;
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
  if (ended_ || !error_.empty()) return;
  if (partial_.empty()) {
    const Bytes rest = chunk.subspan(take_all(chunk));
    partial_.assign(rest.begin(), rest.end());
  } else {
    partial_.insert(partial_.end(), chunk.begin(), chunk.end());
    const auto used = static_cast<std::ptrdiff_t>(take_all(partial_));
    partial_.erase(partial_.begin(), partial_.begin() + used);
  }
}

std::size_t Framer::take_all(Bytes input) {
  std::size_t used = 0;
  while (!ended_ && used < input.size()) {
    const Bytes rest = input.subspan(used);
    std::size_t size = 0;
    if (offset_ == 0) {
      size = take_preamble(rest);
    } else {
      size = has_objects_ ? take_object(rest) : take_block(rest);
    }
    if (size == 0) break;
    used += size;
    offset_ += size;
  }
  return used;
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
    if (size > kMaxBlockSize) return fail(fmt::format("a block that claims {} bytes", size));
    cursor.take((0 - (offset_ + used())) % 4);
  }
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
  if (kind == BlockKind::end) {
    ended_ = true;
  } else {
    on_block_({kind, payload, offset_});
  }
  return sizeof header + payload.size();
}

std::size_t Framer::fail(std::string_view what) {
  error_ = fmt::format("{} at byte {}", what, offset_);
  return 0;
}

}  // namespace longpole::nettrace
