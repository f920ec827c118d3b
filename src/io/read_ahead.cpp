#include "io/read_ahead.h"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace longpole {
namespace {

class ReadAhead : public ByteSource {
 public:
  // Takes `source` only if the thread starts.
  ReadAhead(std::unique_ptr<ByteSource>& source, std::size_t max_bytes)
      : max_bytes_(max_bytes),
        thread_([this, from = source.get()](const std::stop_token& stop) { fill(*from, stop); }) {
    source_ = std::move(source);
  }

  Bytes next() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return has_ended_ || !ready_.empty(); });
    if (ready_.empty() && failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (ready_.empty()) return {};
    spare_.push_back(std::exchange(current_, std::move(ready_.front())));
    ready_.pop_front();
    ready_bytes_ -= current_.size();
    if (has_room()) changed_.notify_one();
    return current_;
  }

  [[nodiscard]] std::optional<EarlyEnd> early_end() const override {
    const std::scoped_lock lock(mutex_);
    return has_ended_ ? source_->early_end() : std::nullopt;
  }

 private:
  using Chunk = std::vector<std::uint8_t>;

  // Waking a thread is expensive, so once the filling thread waits, it waits for several chunks' room.
  [[nodiscard]] bool has_room() const { return ready_bytes_ <= max_bytes_ - max_bytes_ / 4; }

  void fill(ByteSource& source, const std::stop_token& stop) {
    std::exception_ptr failure;
    try {
      Chunk chunk;
      for (Bytes bytes; !stop.stop_requested() && !(bytes = source.next()).empty();) {
        chunk.assign(bytes.begin(), bytes.end());
        chunk = hand_over(std::move(chunk), stop);
      }
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    failure_ = failure;
    has_ended_ = true;
    changed_.notify_one();
  }

  // Returns a chunk to fill next.
  Chunk hand_over(Chunk chunk, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    ready_bytes_ += chunk.size();
    ready_.push_back(std::move(chunk));
    changed_.notify_one();
    if (ready_bytes_ >= max_bytes_) changed_.wait(lock, stop, [this] { return has_room(); });
    if (spare_.empty()) return {};
    Chunk spare = std::move(spare_.back());
    spare_.pop_back();
    return spare;
  }

  std::unique_ptr<ByteSource> source_;
  std::size_t max_bytes_;
  Chunk current_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Chunk> ready_;
  std::size_t ready_bytes_ = 0;
  std::vector<Chunk> spare_;
  std::exception_ptr failure_;
  bool has_ended_ = false;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<ByteSource> read_ahead(std::unique_ptr<ByteSource> source, std::size_t max_bytes) {
  if (std::thread::hardware_concurrency() < 2) return source;
  try {
    return std::make_unique<ReadAhead>(source, max_bytes);
  } catch (const std::system_error&) {
    return source;
  }
}

}  // namespace longpole
