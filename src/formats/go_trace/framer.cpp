#include "formats/go_trace/framer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace longpole::go_trace {
namespace {

constexpr std::size_t kMaxBatchHeader = 2 + 4 * kMaxVarintSize;
constexpr std::uint64_t kMaxPayload = std::uint64_t{64} * 1024;
constexpr Version kFirstWithEndMarker = 26;

}  // namespace

Framer::Framer(std::function<void(const RawGeneration&)> on_generation, std::uint64_t max_generation_bytes)
    : on_generation_(std::move(on_generation)), max_generation_bytes_(max_generation_bytes) {}

void Framer::feed(Bytes chunk) {
  while (!chunk.empty() && error_.empty()) {
    chunk = chunk.subspan(payload_missing_ > 0 ? read_payload(chunk) : read_header(chunk));
  }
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
  if (block_ == blocks_.size()) blocks_.push_back(std::make_unique<Block>());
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
