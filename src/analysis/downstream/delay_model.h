// How much later than usual a call reaches its callee, or its answer the caller. It is learned from the
// calls.
#pragma once

#include <array>
#include <cstdint>

#include "base/time.h"

namespace longpole {

class DelayModel {
 public:
  // Two bins for each doubling, on both sides of zero.
  using Bin = std::uint8_t;

  static Bin bin_of(Nanos delay);
  static double width_of(Bin bin);
  // For a bin of late calls.
  static double middle_of(Bin bin);

  // The chance of such a delay, per nanosecond. `own` is what the call in question has added to that bin,
  // which must not count as evidence for it.
  [[nodiscard]] double density(Bin bin, double own) const;

  void add(Bin bin, double weight);
  void clear() { *this = {}; }

 private:
  static constexpr std::size_t kBinsEachWay = 44;
  static constexpr std::size_t kBins = 2 * kBinsEachWay + 1;

  struct Shape {
    std::array<double, kBins> widths{};
    std::array<double, kBins> prior{};
  };
  static const Shape& shape();

  std::array<double, kBins> counts_{};
  double total_ = 0;
};

}  // namespace longpole
