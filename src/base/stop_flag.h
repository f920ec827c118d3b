#pragma once

#include <atomic>

namespace longpole {

// Asks work on another thread to end. Safe to raise from a signal handler. A flag with a parent also
// counts as raised when the parent is.
class StopFlag {
 public:
  constexpr explicit StopFlag(const StopFlag* parent = nullptr) noexcept : parent_(parent) {}

  void raise() { raised_.store(true); }
  [[nodiscard]] bool raised() const { return raised_.load() || (parent_ != nullptr && parent_->raised()); }

 private:
  const StopFlag* parent_;
  std::atomic<bool> raised_ = false;
};

// For work that must finish even after Ctrl+C, such as reading back what was just recorded.
inline constinit const StopFlag kNeverStop;

}  // namespace longpole
