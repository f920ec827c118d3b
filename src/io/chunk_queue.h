// Hands chunks from the thread that reads a target, which must never wait, to the one that works on them.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"

namespace longpole {

class ChunkQueue {
 public:
  using Chunk = std::vector<std::uint8_t>;

  explicit ChunkQueue(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  // Returns false, and adds nothing, if the queue is full.
  bool push(Bytes bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes_ + bytes.size() > max_bytes_) return false;
    bytes_ += bytes.size();
    if (chunks_.empty() || chunks_.back().size() >= kJoinBelow) chunks_.emplace_back();
    chunks_.back().insert(chunks_.back().end(), bytes.begin(), bytes.end());
    changed_.notify_one();
    return true;
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_one();
  }

  // False if pop() would still have to wait.
  bool wait(Nanos timeout) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, std::chrono::nanoseconds(timeout),
                             [this] { return is_closed_ || !chunks_.empty(); });
  }

  // Waits for a chunk. Returns an empty one once the queue is closed and drained.
  Chunk pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_closed_ || !chunks_.empty(); });
    if (chunks_.empty()) return {};
    Chunk chunk = std::move(chunks_.front());
    chunks_.pop_front();
    bytes_ -= chunk.size();
    return chunk;
  }

 private:
  static constexpr std::size_t kJoinBelow = 4096;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Chunk> chunks_;
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  bool is_closed_ = false;
};

}  // namespace longpole
