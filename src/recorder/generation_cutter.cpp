#include "recorder/generation_cutter.h"

#include <algorithm>

#include "output/text_style.h"
#include "runtimes/go/collection_finder.h"
#include "runtimes/go/request_tracer.h"

namespace longpole {
namespace {

constexpr std::size_t kLongestBatchHeader = 64;
// Beside the ring, a generation is held by the live reader and by the one that explains a snapshot, whose
// history is some times as large. This much of that fits in what we allow ourselves over --max-memory.
constexpr std::uint64_t kAllowance = std::uint64_t{24} << 20;
constexpr std::uint64_t kLargestHistory = std::uint64_t{40} << 20;

}  // namespace

GenerationCutter::GenerationCutter(const ConnectionContext& context)
    : context_(context),
      reader_(*this, context.warnings, context.ring.max_bytes(), OnDamage::stop),
      open_(context.ring.new_piece()) {
  if (context.latency != nullptr) {
    passes_.push_back(go::trace_requests({.max_spans = 0}, stacks_, *context.latency, catalog_, unheeded_));
  }

  if (context.heap != nullptr)
    passes_.push_back(go::find_collections(stacks_, *context.heap, std::nullopt, unheeded_));
  // Some pass must run, for the clock.
  if (passes_.empty()) passes_.push_back(go::keep_time());
}

void GenerationCutter::feed(Bytes chunk) {
  const Bytes start = chunk.first(std::min(chunk.size(), go_trace::kHeaderSize - header_.size()));
  header_.insert(header_.end(), start.begin(), start.end());
  stored_offset_ += start.size();
  unsorted_.insert(unsorted_.end(), chunk.begin() + static_cast<std::ptrdiff_t>(start.size()), chunk.end());
  reader_.feed(chunk);
  if (unsorted_.size() > kLongestBatchHeader) store(stored_offset_ + unsorted_.size() - kLongestBatchHeader);
}

void GenerationCutter::finish(bool ended_properly) {
  if (ended_properly) reader_.finish();
  for (const auto& pass : passes_) pass->finish();
}

void GenerationCutter::replay(const go_trace::Generation& generation) {
  for (const auto& pass : passes_) pass->replay(generation);
  if (first_number_ == 0) first_number_ = generation.number;
  last_number_ = generation.number;

  store(reader_.framed_bytes());
  const Nanos from = std::exchange(covered_, passes_.front()->clock().now());
  if (open_) {
    open_->from = from;
    open_->until = covered_;

    const std::uint64_t beside = 2 * open_->size() + std::min(kLargestHistory, 8 * open_->size());
    context_.ring.reserve(beside - std::min(beside, kAllowance));
    context_.ring.add(open_);
  } else {
    context_.warnings.add(Warning::ring_too_small,
                          "--max-memory is " + format_bytes(context_.ring.max_bytes()));
  }
  open_ = context_.ring.new_piece();
}

// Generations on the two sides of a lost one cannot be read together.
void GenerationCutter::restart() {
  for (const auto& pass : passes_) pass->restart();
  if (!open_)
    context_.warnings.add(Warning::ring_too_small,
                          "--max-memory is " + format_bytes(context_.ring.max_bytes()));
  open_.reset();
  store(reader_.framed_bytes());
  context_.ring.clear();
  open_ = context_.ring.new_piece();
}

void GenerationCutter::store(std::uint64_t until_offset) {
  const std::size_t size = until_offset - stored_offset_;
  if (open_ && !context_.ring.fill(*open_, Bytes(unsorted_).first(size))) open_.reset();
  unsorted_.erase(unsorted_.begin(), unsorted_.begin() + static_cast<std::ptrdiff_t>(size));
  stored_offset_ = until_offset;
}

}  // namespace longpole
