// The heap's size over any length of time, in fixed memory. Points may come in any order.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "analysis/memory_report.h"

namespace longpole {

class HeapHistory {
 public:
  // When the points span more steps than this, the steps double in length.
  static constexpr Nanos kMaxSteps = 120;

  void add(Nanos time, std::uint64_t bytes);

  [[nodiscard]] Nanos step_length() const { return step_length_; }
  [[nodiscard]] Nanos start_of_step_at(Nanos time) const;
  [[nodiscard]] std::vector<HeapStep> steps() const;
  [[nodiscard]] std::optional<HeapJump> jump() const;

 private:
  struct Step {
    std::uint64_t points = 0;
    std::uint64_t least = 0;
    std::uint64_t most = 0;
    std::uint64_t last = 0;
    Nanos last_time = 0;

    void merge(const Step& other);
  };

  Nanos step_length_ = kSecond / 64;
  std::map<Nanos, Step> steps_;  // By number: time over step length, rounded down.
};

// The least-squares line through the heap's sizes.
class HeapTrend {
 public:
  void add(Nanos time, std::uint64_t bytes);
  // Zero for fewer than three points.
  [[nodiscard]] double bytes_per_second() const;

 private:
  double points_ = 0;
  double mean_seconds_ = 0;
  double mean_bytes_ = 0;
  double time_spread_ = 0;
  double joint_spread_ = 0;
};

}  // namespace longpole
