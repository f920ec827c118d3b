// The heap's size over any length of time, in fixed memory. Points may come in any order.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/memory/memory_report.h"
#include "analysis/memory/time_steps.h"

namespace longpole {

class HeapHistory {
 public:
  // When the points span more steps than this, the steps double in length.
  static constexpr Nanos kMaxSteps = 120;

  void add(Nanos time, std::uint64_t bytes);

  [[nodiscard]] Nanos step_length() const { return steps_.length(); }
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

  TimeSteps<Step> steps_{kMaxSteps};
};

}  // namespace longpole
