// Finds the code that ran during a jump in heap size. In hours of log, a jump is located only to
// within minutes, which mostly hold the service's usual work. So code counts only for what it did
// beyond its usual amount.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/memory/memory_report.h"
#include "analysis/memory/time_steps.h"

namespace longpole {

class JumpAttribution {
 public:
  explicit JumpAttribution(const StackTable& stacks) : stacks_(stacks) {}

  // Each event is counted at its own time plus `shift`.
  void add(const Collection& collection, Nanos shift);
  void add(const Sample& allocation, Nanos shift);

  // Uses allocation samples if they give a suspect, and GC triggers otherwise. Empty if only usual code ran.
  [[nodiscard]] std::vector<JumpSuspect> suspects(const HeapJump& jump, const RuntimeTraits& runtime) const;

 private:
  // What one function did.
  struct Contribution {
    double allocated = 0;
    double triggers = 0;
    double heap_rise = 0;
    StackId stack{};  // The stack of its largest sample or heap rise.
    std::uint64_t stack_bytes = 0;

    void merge(const Contribution& other);
  };
  struct Step {
    boost::unordered_flat_map<std::uint64_t, Contribution> by_function;  // By call_site_of().

    void merge(const Step& other);
  };
  // A range of steps, by the numbers of the first and the last.
  struct Stretch {
    Nanos first = 0;
    Nanos last = 0;
  };

  // What a function's bytes in the jump must exceed.
  enum class Baseline : std::uint8_t { busiest_period, twice_the_mean };

  void note(Nanos time, const Contribution& contribution);
  [[nodiscard]] std::vector<JumpSuspect> by_samples(const Step& during, Stretch stretch, double least,
                                                    Baseline baseline) const;
  [[nodiscard]] static std::vector<JumpSuspect> by_triggers(const Step& during, const Step& otherwise);

  static constexpr Nanos kMaxSteps = 240;

  const StackTable& stacks_;
  TimeSteps<Step> steps_{kMaxSteps};
  Nanos earliest_ = kForever;
  std::uint64_t largest_heap_ = 0;
  std::optional<StackId> large_object_to_come_;
};

}  // namespace longpole
