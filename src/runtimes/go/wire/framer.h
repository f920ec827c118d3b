// Cuts a Go trace into generations without decoding their events. Input may come in chunks of any size.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "formats/on_damage.h"
#include "runtimes/go/wire/event_types.h"
#include "runtimes/go/wire/header.h"

namespace longpole::go_trace {

// At least this many bytes can be read past any payload, so that one bounds check per event is enough.
inline constexpr std::size_t kPayloadPadding = 64;

struct Batch {
  std::uint64_t thread = 0;
  std::uint64_t ticks = 0;
  Bytes payload;
  bool is_experimental = false;
};

// Its payloads last only for the callback that receives it.
struct RawGeneration {
  enum class Ending : std::uint8_t {
    marker,           // From Go 1.26.
    next_generation,  // A batch of another generation followed.
    end_of_input,     // Only its contents can tell whether it is whole.
  };

  std::uint64_t number = 0;
  std::uint64_t end_offset = 0;
  std::vector<Batch> batches;
  Ending ending = Ending::marker;
  bool too_large = false;  // Its batches were dropped.
  bool is_broken = false;  // Bytes were skipped in it.
};

class Framer {
 public:
  static constexpr std::uint64_t kMaxGenerationBytes = std::uint64_t{256} << 20;

  Framer(std::function<void(const RawGeneration&)> on_generation,
         std::function<void(const std::string&)> on_skip, std::uint64_t max_generation_bytes,
         OnDamage on_damage);

  // After a framing error, OnDamage::stop ignores all further input. OnDamage::skip ignores it up to the next
  // batch, and then calls `on_skip`.
  void feed(Bytes chunk);
  // Passes on the last generation if it may be whole. False if input was left over.
  bool finish();

  [[nodiscard]] std::optional<Version> version() const { return version_; }
  // What was wrong and where; empty while framing holds, and once it is found again.
  [[nodiscard]] const std::string& error() const { return error_; }
  [[nodiscard]] std::uint64_t max_generation_bytes() const { return max_generation_bytes_; }
  // From the first batch's time to the latest's.
  [[nodiscard]] std::uint64_t ticks_elapsed() const { return latest_ticks_ - first_ticks_.value_or(0); }

 private:
  using Block = std::array<std::uint8_t, std::size_t{1} << 20>;

  std::size_t read(Bytes chunk);
  void search(Bytes chunk);
  std::size_t read_header(Bytes chunk);
  std::optional<std::size_t> parse_file_header(Bytes bytes);
  std::optional<std::size_t> parse_batch_header(Bytes bytes);
  void start_batch(Batch batch, std::size_t size);
  std::size_t read_payload(Bytes chunk);
  void close_generation(RawGeneration::Ending ending, std::uint64_t end_offset);

  std::function<void(const RawGeneration&)> on_generation_;
  std::function<void(const std::string&)> on_skip_;
  std::uint64_t max_generation_bytes_;
  OnDamage on_damage_;
  std::optional<Version> version_;
  std::string error_;
  std::uint64_t offset_ = 0;  // Of the next byte that is not in a whole header or a payload.

  std::vector<std::uint8_t>
      header_;  // A partly received header. After an error, the bytes still to be searched.
  std::uint8_t* payload_at_ = nullptr;
  std::size_t payload_missing_ = 0;

  RawGeneration generation_;
  std::uint64_t generation_bytes_ = 0;
  // Every generation reuses the same blocks, so memory follows the largest one.
  std::vector<std::unique_ptr<Block>> blocks_;
  std::size_t block_ = 0;
  std::size_t block_used_ = 0;

  std::optional<std::uint64_t> first_ticks_;
  std::uint64_t latest_ticks_ = 0;
};

}  // namespace longpole::go_trace
