// Bytes from a file, a pipe or a live target, in chunks of any size.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"

namespace longpole {

class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  // Empty at the end. A chunk lasts until the next call. A source that ends early adds its own warning.
  virtual Bytes next() = 0;
  // How much of the target's time the chunks so far cover, so that a live source can tell if it lags.
  virtual void note_clock(Nanos /*covered*/) {}
};

// Shows the start of a source without using it up.
class PeekedSource : public ByteSource {
 public:
  PeekedSource(std::unique_ptr<ByteSource> source, std::size_t wanted) : source_(std::move(source)) {
    peek(wanted);
  }

  // Only before the first next(). False if the source has ended.
  bool peek(std::size_t wanted) {
    while (start_.size() < wanted && !has_ended_) {
      const Bytes chunk = source_->next();
      has_ended_ = chunk.empty();
      start_.insert(start_.end(), chunk.begin(), chunk.end());
    }
    return !has_ended_;
  }

  // Shorter than wanted only if that is all there is.
  [[nodiscard]] Bytes start() const { return start_; }

  Bytes next() override {
    if (!std::exchange(gave_start_, true)) return start_;
    const Bytes chunk = has_ended_ ? Bytes{} : source_->next();
    has_ended_ = chunk.empty();
    return chunk;
  }

  void note_clock(Nanos covered) override { source_->note_clock(covered); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::vector<std::uint8_t> start_;
  bool gave_start_ = false;
  bool has_ended_ = false;
};

}  // namespace longpole
