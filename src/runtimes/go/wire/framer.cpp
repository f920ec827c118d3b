#include "runtimes/go/wire/framer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace longpole::go_trace {
namespace {

constexpr std::size_t kMaxBatchHeader = 2 + 4 * kMaxVarintSize;
constexpr std::uint64_t kMaxPayload = std::uint64_t{64} * 1024;
constexpr Version kFirstWithEndMarker = 26;

// The runtime pads a batch's length to ten bytes, which nothing else looks like.
bool starts_batch(Bytes bytes) {
  ByteCursor cursor(bytes.subspan(1));
  const std::uint64_t number = cursor.varint();
  cursor.varint();
  cursor.varint();
  const std::size_t before_size = cursor.rest().size();
  const std::uint64_t size = cursor.varint();
  return cursor.ok() && number != 0 && size <= kMaxPayload &&
         before_size - cursor.rest().size() == kMaxVarintSize;
}

}  // namespace

Framer::Framer(std::function<void(const RawGeneration&)> on_generation,
               std::function<void(const std::string&)> on_skip, std::uint64_t max_generation_bytes,
               OnDamage on_damage)
    : on_generation_(std::move(on_generation)),
      on_skip_(std::move(on_skip)),
      max_generation_bytes_(max_generation_bytes),
      on_damage_(on_damage) {}

void Framer::feed(Bytes chunk) {
  chunk = chunk.subspan(read(chunk));
  if (!error_.empty() && version_ && on_damage_ == OnDamage::skip) search(chunk);
}

// Returns the bytes that it used, which are all unless framing is lost.
std::size_t Framer::read(Bytes chunk) {
  Bytes rest = chunk;
  while (!rest.empty() && error_.empty())
    rest = rest.subspan(payload_missing_ > 0 ? read_payload(rest) : read_header(rest));
  return chunk.size() - rest.size();
}

void Framer::search(Bytes chunk) {
  std::vector<std::uint8_t> held = std::exchange(header_, {});
  held.insert(held.end(), chunk.begin(), chunk.end());
  const std::uint64_t held_offset = offset_;
  // The byte at offset_ is always known to start no batch.
  for (std::size_t at = 1; at + kMaxBatchHeader <= held.size(); ++at) {
    if (held[at] != static_cast<std::uint8_t>(Type::EventBatch) || !starts_batch(Bytes(held).subspan(at)))
      continue;
    offset_ = held_offset + at;
    generation_.is_broken = generation_.number != 0;
    on_skip_(std::exchange(error_, {}));
    read(Bytes(held).subspan(at));
    if (error_.empty()) return;
    at = offset_ - held_offset;
    header_.clear();
  }
  const std::size_t searched =
      std::max<std::size_t>(offset_ - held_offset, held.size() - std::min(held.size(), kMaxBatchHeader));
  header_.assign(held.begin() + static_cast<std::ptrdiff_t>(searched), held.end());
  offset_ = held_offset + searched;
}

bool Framer::finish() {
  const bool has_open_generation = generation_.number != 0;
  const bool needs_marker = version_.value_or(0) >= kFirstWithEndMarker;
  if (payload_missing_ > 0 || (has_open_generation && needs_marker)) return false;
  if (has_open_generation) close_generation(RawGeneration::Ending::end_of_input, offset_);
  return header_.empty();
}

// Headers are parsed from a copy, so that it does not matter where a chunk ends.
std::size_t Framer::read_header(Bytes chunk) {
  const std::size_t held = header_.size();
  const Bytes added = chunk.first(std::min(chunk.size(), kMaxBatchHeader - held));
  header_.insert(header_.end(), added.begin(), added.end());

  const auto size = version_ ? parse_batch_header(header_) : parse_file_header(header_);
  if (!size) {
    if (error_.empty() && header_.size() == kMaxBatchHeader) {
      error_ = fmt::format("byte {}: a batch header holds an endless number", offset_);
    }
    return added.size();
  }
  header_.clear();
  offset_ += *size;
  return *size - held;
}

std::optional<std::size_t> Framer::parse_file_header(Bytes bytes) {
  if (bytes.size() < kHeaderSize) return std::nullopt;
  version_ = parse_header(bytes);
  if (version_) return kHeaderSize;
  error_ = "no Go trace header";
  return std::nullopt;
}

std::optional<std::size_t> Framer::parse_batch_header(Bytes bytes) {
  ByteCursor cursor(bytes);
  const auto type = static_cast<Type>(cursor.byte());
  if (type == Type::EndOfGeneration && version_ >= kFirstWithEndMarker) {
    if (generation_.number != 0) close_generation(RawGeneration::Ending::marker, offset_ + 1);
    return 1;
  }
  if (type != Type::EventBatch && type != Type::ExperimentalBatch) {
    error_ = fmt::format("byte {}: expected a batch, found type {}", offset_, static_cast<int>(type));
    return std::nullopt;
  }

  Batch batch;
  batch.is_experimental = type == Type::ExperimentalBatch;
  if (batch.is_experimental) cursor.byte();
  const std::uint64_t number = cursor.varint();
  batch.thread = cursor.varint();
  batch.ticks = cursor.varint();
  const std::uint64_t size = cursor.varint();
  if (!cursor.ok()) return std::nullopt;
  if (number == 0 || size > kMaxPayload) {
    error_ = fmt::format("byte {}: a batch claims generation {} and {} bytes", offset_, number, size);
    return std::nullopt;
  }

  if (generation_.number != 0 && number != generation_.number) {
    close_generation(RawGeneration::Ending::next_generation, offset_);
  }
  generation_.number = number;
  start_batch(batch, size);
  return bytes.size() - cursor.rest().size();
}

void Framer::start_batch(Batch batch, std::size_t size) {
  if (!first_ticks_) first_ticks_ = batch.ticks;
  latest_ticks_ = std::max(latest_ticks_, batch.ticks);
  payload_missing_ = size;

  generation_bytes_ += size + sizeof(Batch);
  if (generation_bytes_ > max_generation_bytes_) {
    generation_.too_large = true;
    generation_.batches.clear();
    payload_at_ = nullptr;
    return;
  }
  if (block_used_ + size + kPayloadPadding > sizeof(Block)) {
    ++block_;
    block_used_ = 0;
  }
  if (block_ == blocks_.size()) blocks_.push_back(std::make_unique_for_overwrite<Block>());
  payload_at_ = blocks_[block_]->data() + block_used_;
  block_used_ += size;
  batch.payload = {payload_at_, size};
  generation_.batches.push_back(batch);
}

std::size_t Framer::read_payload(Bytes chunk) {
  const std::size_t size = std::min(chunk.size(), payload_missing_);
  if (payload_at_ != nullptr) {
    std::memcpy(payload_at_, chunk.data(), size);
    payload_at_ += size;
  }
  payload_missing_ -= size;
  offset_ += size;
  return size;
}

void Framer::close_generation(RawGeneration::Ending ending, std::uint64_t end_offset) {
  generation_.ending = ending;
  generation_.end_offset = end_offset;
  on_generation_(generation_);
  generation_ = {};
  generation_bytes_ = 0;
  block_ = 0;
  block_used_ = 0;
}

}  // namespace longpole::go_trace
