// Takes requests for a snapshot to a target's thread, and the snapshot's name back.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace longpole {

// Whoever writes the snapshot fulfils the promise. Dropping it tells the waiters that there will be none.
using SnapshotOrder = std::shared_ptr<std::promise<std::string>>;

class SnapshotOrders {
 public:
  using Receipt = std::shared_future<std::string>;

  static bool is_settled(const Receipt& receipt) {
    return receipt.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  // Everyone who asks before the snapshot is written shares that one snapshot.
  Receipt place() {
    const std::scoped_lock lock(mutex_);
    if (!receipt_.valid() || is_settled(receipt_)) {
      waiting_ = std::make_shared<std::promise<std::string>>();
      receipt_ = waiting_->get_future();
    }
    return receipt_;
  }

  // Returns null if no order is waiting.
  SnapshotOrder take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(waiting_, nullptr);
  }

 private:
  std::mutex mutex_;
  SnapshotOrder waiting_;
  Receipt receipt_;
};

}  // namespace longpole
