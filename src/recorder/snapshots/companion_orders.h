// Takes a caller's requests for the same seconds to a downstream target's thread, and the snapshots back.
#pragma once

#include <future>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "recorder/snapshots/snapshot.h"

namespace longpole {

class CompanionOrders {
 public:
  // Dropping it tells the caller that there will be no snapshot.
  struct Order {
    std::string reason;
    Nanos cooldown = 0;  // How soon the caller may ask again.
    std::promise<Snapshot> snapshot;
  };

  std::future<Snapshot> place(std::string reason, Nanos cooldown) {
    Order order{std::move(reason), cooldown};
    std::future<Snapshot> receipt = order.snapshot.get_future();
    const std::scoped_lock lock(mutex_);
    if (!is_closed_) waiting_.push_back(std::move(order));
    return receipt;
  }

  std::vector<Order> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(waiting_, {});
  }

  // Drops those that are waiting, and all later ones.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    waiting_.clear();
  }

 private:
  std::mutex mutex_;
  std::vector<Order> waiting_;
  bool is_closed_ = false;
};

}  // namespace longpole
