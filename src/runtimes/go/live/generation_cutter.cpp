#include "runtimes/go/live/generation_cutter.h"

#include <algorithm>

#include "base/error.h"
#include "base/size.h"
#include "runtimes/go/memory/collection_finder.h"
#include "runtimes/go/order/capture_joiner.h"
#include "runtimes/go/requests/request_tracer.h"

namespace longpole::go {
namespace {

constexpr std::size_t kLongestBatchHeader = 64;
// Outside the ring, a generation is held by the live reader and by the one that explains a snapshot, whose
// history is several times as large. kAllowance of that may exceed --max-memory; the ring gives up the rest.
constexpr std::uint64_t kAllowance = std::uint64_t{24} << 20;
constexpr std::uint64_t kLargestHistory = std::uint64_t{40} << 20;

}  // namespace

GenerationCutter::GenerationCutter(const ConnectionContext& context)
    : context_(context), sequencer_(trigger_passes()) {
  begin_capture();
}

std::vector<std::unique_ptr<TracePass>> GenerationCutter::trigger_passes() {
  std::vector<std::unique_ptr<TracePass>> passes;
  if (context_.latency != nullptr) {
    TracerOptions options = tracer_options(context_.requests);
    options.max_spans = 0;
    options.is_prompt = true;
    passes.push_back(trace_requests(std::move(options), stacks_, *context_.latency, catalog_, unheeded_));
  }
  if (context_.heap != nullptr)
    passes.push_back(find_collections(stacks_, *context_.heap, std::nullopt, unheeded_));
  return passes;
}

void GenerationCutter::begin_capture() {
  go_trace::GenerationSink& sink = *this;
  reader_ =
      std::make_unique<go_trace::Reader>(sink, context_.warnings, context_.ring.max_bytes(), OnDamage::stop);
  unsorted_.clear();
  stored_offset_ = 0;
  open_ = context_.ring.new_piece();
}

void GenerationCutter::begin_next_capture() {
  reader_->finish();
  sequencer_.pause();
  follows_gap_ = last_number_ != 0;
  begin_capture();
}

void GenerationCutter::feed(Bytes chunk) {
  const std::size_t missing = go_trace::kHeaderSize - std::min(go_trace::kHeaderSize, stored_offset_);
  const Bytes start = chunk.first(std::min(chunk.size(), missing));
  if (header_.size() < go_trace::kHeaderSize) header_.insert(header_.end(), start.begin(), start.end());
  stored_offset_ += start.size();
  unsorted_.insert(unsorted_.end(), chunk.begin() + static_cast<std::ptrdiff_t>(start.size()), chunk.end());
  reader_->feed(chunk);
  if (unsorted_.size() > kLongestBatchHeader) store(stored_offset_ + unsorted_.size() - kLongestBatchHeader);
}

void GenerationCutter::finish(bool ended_properly) {
  if (ended_properly) reader_->finish();
  sequencer_.finish();
}

void GenerationCutter::replay(const go_trace::Generation& generation) {
  if (follows_gap_ && !is_next_capture(last_number_, generation.number)) has_met_another_process_ = true;
  if (has_met_another_process_) return;
  const bool follows_gap = std::exchange(follows_gap_, false);
  sequencer_.replay(generation);
  if (first_number_ == 0) first_number_ = generation.number;
  last_number_ = generation.number;

  store(reader_->framed_bytes());
  const Nanos from = std::exchange(covered_, sequencer_.clock().now());
  longest_generation_ = std::max({longest_generation_, covered_ - from, Nanos{1}});
  if (follows_gap) gap_ = std::max<Nanos>(0, sequencer_.clock().scale().base - from);
  if (open_) {
    open_->from = from;
    open_->until = covered_;
    open_->follows_gap = follows_gap;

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
  sequencer_.restart();
  if (!open_)
    context_.warnings.add(Warning::ring_too_small,
                          "--max-memory is " + format_bytes(context_.ring.max_bytes()));
  open_.reset();
  store(reader_->framed_bytes());
  context_.ring.clear();
  open_ = context_.ring.new_piece();
}

void GenerationCutter::store(std::uint64_t until_offset) {
  const std::size_t size = until_offset - stored_offset_;
  if (open_ && !context_.ring.fill(*open_, Bytes(unsorted_).first(size))) open_.reset();
  unsorted_.erase(unsorted_.begin(), unsorted_.begin() + static_cast<std::ptrdiff_t>(size));
  stored_offset_ = until_offset;
}

void compose_trace(Bytes header, const Pieces& pieces, const ByteOutput& output) {
  if (std::ranges::none_of(pieces, [](const auto& piece) { return piece->follows_gap; })) {
    output(header);
    for (const auto& piece : pieces) std::ranges::for_each(piece->blocks(), output);
    return;
  }
  CaptureJoiner joiner(output);
  for (const auto& piece : pieces) {
    if (piece->follows_gap) joiner.end_capture();
    if (piece->follows_gap || piece == pieces.front()) joiner.feed(header);
    for (const auto& block : piece->blocks()) joiner.feed(block);
  }
  joiner.end_capture();
  if (!joiner.failure().empty())
    throw Error("two captures could not be joined: " + joiner.failure(), "Please report it.");
}

}  // namespace longpole::go
