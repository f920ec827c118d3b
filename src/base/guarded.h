#pragma once

#include <mutex>

namespace longpole {

// A value that several threads use, one at a time.
template <class Value>
class Guarded {
 public:
  template <class Use>
  auto with(Use use) {
    const std::scoped_lock lock(mutex_);
    return use(value_);
  }

  [[nodiscard]] Value copy() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }

 private:
  mutable std::mutex mutex_;
  Value value_{};
};

}  // namespace longpole
