// How fast the heap grows once it has warmed up.
#pragma once

#include <cstdint>

#include "analysis/memory/time_steps.h"

namespace longpole {

class HeapTrend {
 public:
  void add(Nanos time, std::uint64_t bytes);
  // `from` and `until` bound the recorded time. Returns zero for fewer than three points, and for a slope
  // that the heap's ups and downs could give by chance.
  [[nodiscard]] double bytes_per_second(Nanos from, Nanos until) const;

 private:
  // The least-squares line through some of the heap's sizes.
  struct Line {
    double points = 0;
    double mean_seconds = 0;
    double mean_bytes = 0;
    double time_spread = 0;
    double joint_spread = 0;
    double byte_spread = 0;

    void merge(const Line& other);
    [[nodiscard]] double slope() const;
    // The sum of the squared distances from the points to the line.
    [[nodiscard]] double misfit() const;
    [[nodiscard]] bool is_beyond_chance() const;
  };

  static constexpr Nanos kMaxSteps = 120;

  TimeSteps<Line> steps_{kMaxSteps};
};

}  // namespace longpole
