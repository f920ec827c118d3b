// How long a capture to ask a Go server for. Some refuse long ones, and proxies may cut them.
#pragma once

#include <algorithm>

#include "base/time.h"

namespace longpole::go {

class CaptureWindows {
 public:
  explicit CaptureWindows(Nanos longest) : longest_(longest), length_(longest) {}

  [[nodiscard]] Nanos length() const { return length_; }
  [[nodiscard]] bool is_shortened() const { return length_ != longest_; }

  // Shortens the capture. False if it is already at its shortest.
  bool on_refused() {
    if (length_ == kShortest) return false;
    length_ = std::max(kShortest, length_ / 4 * 3);
    return true;
  }

  // One cut connection may be an accident. Two in a row at about the same age show a time limit, and ending
  // just before it saves the generation that a cut would lose.
  void on_cut(Nanos age) {
    const bool is_repeat = last_cut_ != 0 && std::max(age, last_cut_) * 4 < std::min(age, last_cut_) * 5;
    if (is_repeat) length_ = std::max(kShortest, std::min(age, last_cut_) / 10 * 9);
    last_cut_ = is_repeat ? 0 : age;
  }

  // After a while the full length is tried again: the limit may be gone, or the cuts may have been chance.
  void on_completed() {
    last_cut_ = 0;
    completed_ += length_;
    if (completed_ >= kRetryLongAfter) *this = CaptureWindows(longest_);
  }

 private:
  static constexpr Nanos kShortest = kSecond / 2;
  static constexpr Nanos kRetryLongAfter = 3600 * kSecond;

  Nanos longest_;
  Nanos length_;
  Nanos last_cut_ = 0;
  Nanos completed_ = 0;
};

}  // namespace longpole::go
