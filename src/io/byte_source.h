// Bytes from a file, a pipe or a live target, in chunks of any size.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "base/warnings.h"

namespace longpole {

// Why a source ended before all of it was read.
struct EarlyEnd {
  Warning reason = Warning::truncated;  // Can also be interrupted, fell_behind, damaged or over_limit.
  std::string detail;
};

class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  // Empty at the end. A chunk lasts until the next call.
  virtual Bytes next() = 0;
  // How much of the target's time the chunks so far cover, so that a live source can tell if it lags.
  virtual void note_clock(Nanos /*covered*/) {}
  // Empty until the source has ended, and also if it was read whole.
  [[nodiscard]] virtual std::optional<EarlyEnd> early_end() const { return std::nullopt; }
};

// A source that reads from another.
class SourceFilter : public ByteSource {
 public:
  explicit SourceFilter(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  void note_clock(Nanos covered) final { source_->note_clock(covered); }
  [[nodiscard]] std::optional<EarlyEnd> early_end() const override { return source_->early_end(); }

 protected:
  Bytes read_source() { return source_->next(); }

 private:
  std::unique_ptr<ByteSource> source_;
};

// Shows the start of a source without using it up.
class PeekedSource : public SourceFilter {
 public:
  PeekedSource(std::unique_ptr<ByteSource> source, std::size_t wanted) : SourceFilter(std::move(source)) {
    peek(wanted);
  }

  // Buffers `wanted` bytes. Call it only before the first next(). False if the source has ended.
  bool peek(std::size_t wanted) {
    while (start_.size() < wanted && !has_ended_) {
      const Bytes chunk = read_source();
      has_ended_ = chunk.empty();
      start_.insert(start_.end(), chunk.begin(), chunk.end());
    }
    return !has_ended_;
  }

  // Shorter than wanted only if that is all there is.
  [[nodiscard]] Bytes start() const { return start_; }

  Bytes next() override {
    if (!std::exchange(gave_start_, true)) return start_;
    const Bytes chunk = has_ended_ ? Bytes{} : read_source();
    has_ended_ = chunk.empty();
    return chunk;
  }

 private:
  std::vector<std::uint8_t> start_;
  bool gave_start_ = false;
  bool has_ended_ = false;
};

}  // namespace longpole
