// Cuts a nettrace stream into whole blocks without decoding them. Versions 4 and 5 wrap each block in a
// named object; version 6 gives it a four-byte header. Both come out alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "formats/on_damage.h"

namespace longpole::nettrace {

inline constexpr std::string_view kMagic = "Nettrace";
inline constexpr std::string_view kSerializer = "!FastSerialization.1";
inline constexpr std::uint32_t kNewestVersion = 6;

// The tags around the objects of versions 4 and 5.
inline constexpr std::uint8_t kNullTag = 1;
inline constexpr std::uint8_t kBeginTag = 5;
inline constexpr std::uint8_t kEndTag = 6;

// Numbered as in version 6. Kinds that are not listed pass through as unknown.
enum class BlockKind : std::uint8_t {
  end,
  trace,
  events,
  metadata,
  sequence_point,
  stacks,
  threads,
  removed_threads,
  labels,
  skipped = 0xfe,  // Not in the format: stands for bytes in which no block was found.
  unknown = 0xff
};

// The name of the object that holds such a block before version 6, if there is one.
std::string_view object_name(BlockKind kind);

struct Block {
  BlockKind kind = BlockKind::unknown;
  Bytes payload;             // Lasts only for the call that passes it.
  std::uint64_t offset = 0;  // Of the block's first byte in the stream.
};

class Framer {
 public:
  static constexpr std::size_t kMaxBlockSize = 16 << 20;

  // Called with the start and end offsets of each stretch that was searched and holds no block.
  using OnSkipped = std::function<void(std::uint64_t, std::uint64_t)>;

  Framer(std::function<void(const Block&)> on_block, OnSkipped on_skipped, OnDamage on_damage)
      : on_block_(std::move(on_block)), on_skipped_(std::move(on_skipped)), on_damage_(on_damage) {}

  // After the end mark or an error, input is ignored, or searched for more blocks.
  void feed(Bytes chunk);
  // At the end of the input, searches what a block with a damaged size would have covered.
  void finish();

  // Known once the first block has come.
  [[nodiscard]] std::uint32_t version() const { return version_; }
  [[nodiscard]] bool ended() const { return ended_; }
  // Why no further block has been found; empty while all is well.
  [[nodiscard]] const std::string& error() const { return error_; }
  // The first such reason, even if blocks were found after it.
  [[nodiscard]] const std::string& first_error() const { return first_error_; }
  // Whether more input would be ignored.
  [[nodiscard]] bool has_stopped() const { return (ended_ || !error_.empty()) && !can_search(); }
  // The length of the stream up to the end of its last whole block.
  [[nodiscard]] std::uint64_t whole_bytes() const { return whole_bytes_; }

 private:
  // Each returns the number of bytes that it used: zero if it needs more, or has failed.
  std::size_t take_all(Bytes input);
  std::size_t take_one(Bytes input);
  std::size_t take_preamble(Bytes input);
  std::size_t take_object(Bytes input);
  std::size_t take_block(Bytes input);
  std::size_t search(Bytes input);
  std::size_t fail(std::string_view what);
  [[nodiscard]] bool can_search() const { return on_damage_ == OnDamage::skip && version_ != 0; }

  std::function<void(const Block&)> on_block_;
  OnSkipped on_skipped_;
  OnDamage on_damage_;
  std::vector<std::uint8_t> partial_;
  std::uint64_t offset_ = 0;
  std::uint64_t block_end_ = 0;  // Of the last object whose header was read.
  std::uint64_t whole_bytes_ = 0;
  std::uint64_t shift_ = 0;  // Restores the payloads' original alignment after bytes were lost.
  bool is_searching_ = false;
  bool is_finished_ = false;
  std::uint32_t version_ = 0;
  bool has_objects_ = false;
  bool ended_ = false;
  std::string error_;
  std::string first_error_;
};

}  // namespace longpole::nettrace
