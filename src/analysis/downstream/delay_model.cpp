#include "analysis/downstream/delay_model.h"

#include <algorithm>
#include <cmath>

namespace longpole {
namespace {

// The middle bin reaches this far each way.
constexpr double kFinestDelay = 16 * kMicrosecond;
// What is assumed before any call is seen counts as this many calls. It has a long tail of late calls, as a
// busy host gives, and a short one of early calls.
constexpr double kWeightOfPrior = 20;
constexpr double kUsualDelay = 100 * kMicrosecond;
constexpr double kShareOfEarlyCalls = 0.3;
// A call adds the rest of its weight to the two bins beside its own.
constexpr double kShareOfOwnBin = 0.6;

}  // namespace

const DelayModel::Shape& DelayModel::shape() {
  static const Shape known = [] {
    Shape made;
    const auto later_than = [](double delay, double power) {
      return std::pow(1 + delay / kUsualDelay, -power);
    };
    for (std::size_t step = 0; step <= kBinsEachWay; ++step) {
      const double until = kFinestDelay * std::exp2(static_cast<double>(step) / 2);
      const double from = step == 0 ? 0 : until / std::sqrt(2.0);
      made.widths.at(kBinsEachWay + step) += until - from;
      made.widths.at(kBinsEachWay - step) += until - from;
      made.prior.at(kBinsEachWay + step) +=
          (1 - kShareOfEarlyCalls) * (later_than(from, 0.5) - later_than(until, 0.5));
      made.prior.at(kBinsEachWay - step) += kShareOfEarlyCalls * (later_than(from, 1) - later_than(until, 1));
    }
    return made;
  }();
  return known;
}

DelayModel::Bin DelayModel::bin_of(Nanos delay) {
  const double size = std::abs(static_cast<double>(delay)) / kFinestDelay;
  const auto step =
      size < 1 ? 0 : std::min(static_cast<std::size_t>(std::ilogb(size * size)) + 1, kBinsEachWay);
  return static_cast<Bin>(delay < 0 ? kBinsEachWay - step : kBinsEachWay + step);
}

double DelayModel::width_of(Bin bin) {
  return shape().widths.at(bin);
}

double DelayModel::middle_of(Bin bin) {
  return kFinestDelay * std::exp2((static_cast<double>(bin - kBinsEachWay) - 0.5) / 2);
}

double DelayModel::density(Bin bin, double own) const {
  const double others = std::max(0.0, counts_.at(bin) - kShareOfOwnBin * own);
  return (others + kWeightOfPrior * shape().prior.at(bin)) / (total_ + kWeightOfPrior) / width_of(bin);
}

void DelayModel::add(Bin bin, double weight) {
  const double beside = (1 - kShareOfOwnBin) / 2 * weight;
  counts_.at(bin) += kShareOfOwnBin * weight;
  if (bin > 0) counts_.at(bin - 1) += beside;
  if (bin < kBins - 1) counts_.at(bin + 1) += beside;
  total_ += weight;
}

}  // namespace longpole
