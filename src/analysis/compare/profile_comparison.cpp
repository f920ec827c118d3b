#include "analysis/compare/profile_comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>
#include <vector>

#include "analysis/blame/blamer.h"

namespace longpole {
namespace {

// The z-scores that a change needs. A function needs more, since each of many functions could be a fluke.
constexpr double kEvidenceForFunction = 3.5;
constexpr double kEvidenceForTotal = 2.5;
// The same code's cost varies by this share between runs, because of caches, clock speeds and other tenants.
constexpr double kRunToRun = 0.05;
// A function that changed by less than this share of the total is not worth a row.
constexpr double kLeastShareOfTotal = 0.01;

// A pprof file does not record its traffic, so a factor that most functions share is taken to be traffic and
// removed. These say how many samples a function needs to count, how many such functions there must be, and
// what share of them must agree.
constexpr double kLeastSamplesForFactor = 15;
constexpr std::size_t kLeastFunctionsForFactor = 4;
constexpr double kLeastAgreement = 0.75;

// One figure, as measured in each of the two profiles.
struct Paired {
  std::array<double, 2> value{};
  std::array<double, 2> variance{};

  void add(std::size_t side, const Profile::Row& row) {
    value.at(side) += static_cast<double>(row.value);
    variance.at(side) += row.variance;
  }

  [[nodiscard]] double change(double scale) const { return value[1] - scale * value[0]; }

  [[nodiscard]] double noise(double scale, double run_to_run) const {
    const double drift = run_to_run * std::max(std::abs(value[1]), std::abs(scale * value[0]));
    return std::sqrt(variance[1] + scale * scale * variance[0] + drift * drift);
  }

  [[nodiscard]] bool differs(double scale) const {
    return std::abs(change(scale)) > kEvidenceForFunction * noise(scale, kRunToRun);
  }

  // Whether the figure is as precise as kLeastSamplesForFactor samples of equal size would make it.
  [[nodiscard]] bool is_well_measured(std::size_t side) const {
    return value.at(side) > 0 && variance.at(side) > 0 &&
           std::round(value.at(side) * value.at(side) / variance.at(side)) >= kLeastSamplesForFactor;
  }

  // `margin` is a factor above one. The earlier figure may be negative, as the growth of a heap is.
  [[nodiscard]] bool is_over(double scale, double margin) const {
    const double bound = value[0] < 0 ? scale / margin : scale * margin;
    return change(bound) > kEvidenceForTotal * noise(bound, 0);
  }
  [[nodiscard]] bool is_under(double scale, double margin) const {
    const double bound = value[0] < 0 ? scale * margin : scale / margin;
    return -change(bound) > kEvidenceForTotal * noise(bound, 0);
  }
};

struct PairedFunction {
  Paired sum;
  std::map<StackId, std::pair<StackId, Paired>> by_stack;  // Each stack's blamed frame, and its figures.
};

using PairedFunctions = std::map<FunctionId, PairedFunction>;

// Pairs functions by name, since a new build moves their lines.
PairedFunctions pair_up(const Profile& before, const Profile& after, const StackTable& stacks) {
  const bool is_computation = after.type == "cpu" || after.type == "samples";
  const Blamer blamer(stacks);
  PairedFunctions functions;
  for (const std::size_t side : {0, 1}) {
    for (const Profile::Row& row : (side == 0 ? before : after).rows) {
      const Link link{.kind = Kind::running, .stack = row.stack};
      const StackId frame =
          is_computation ? blamer.frame_to_blame({&link, 1}) : frame_to_blame(row.stack, stacks);
      PairedFunction& function = functions[stacks.function(frame)];
      function.sum.add(side, row);
      function.by_stack.try_emplace(row.stack, frame, Paired{}).first->second.second.add(side, row);
    }
  }
  return functions;
}

double common_factor_of(const PairedFunctions& functions, double scale) {
  std::vector<const Paired*> measured;
  for (const auto& [id, function] : functions) {
    if (function.sum.is_well_measured(0) && function.sum.is_well_measured(1))
      measured.push_back(&function.sum);
  }
  if (measured.size() < kLeastFunctionsForFactor) return 1;
  const auto ratio = [](const Paired* each) { return each->value[1] / each->value[0]; };
  std::ranges::sort(measured, {}, ratio);
  const double median =
      std::sqrt(ratio(measured[(measured.size() - 1) / 2]) * ratio(measured[measured.size() / 2]));
  const auto agreeing = [&](double factor) {
    return static_cast<double>(
        std::ranges::count_if(measured, [&](auto* each) { return !each->differs(factor); }));
  };
  const bool is_common = agreeing(median) >= kLeastAgreement * static_cast<double>(measured.size());
  return is_common && agreeing(median) > agreeing(scale) ? median / scale : 1;
}

std::pair<Basis, double> scale_between(const ComparedProfile& before, const ComparedProfile& after) {
  const auto ratio = [](auto earlier, auto later) {
    return static_cast<double>(later) / static_cast<double>(earlier);
  };
  if (before.requests && after.requests) return {Basis::requests, ratio(*before.requests, *after.requests)};
  if (after.profile.measure != Measure::level && before.profile.duration > 0 && after.profile.duration > 0)
    return {Basis::time, ratio(before.profile.duration, after.profile.duration)};
  return {Basis::none, 1};
}

}  // namespace

ProfileChanges compare_profiles(const ComparedProfile& before, const ComparedProfile& after,
                                std::optional<double> limit, const StackTable& stacks, Warnings& warnings) {
  ProfileChanges changes{after.profile.type, after.profile.unit, after.profile.measure};
  std::tie(changes.basis, changes.scale) = scale_between(before, after);
  const bool is_cumulative = after.profile.is_cumulative();
  if (is_cumulative && changes.basis == Basis::none) warnings.add(Warning::lengths_unknown);

  Paired total;
  for (const Profile::Row& row : before.profile.rows) total.add(0, row);
  for (const Profile::Row& row : after.profile.rows) total.add(1, row);
  changes.total_before = changes.scale * total.value[0];
  changes.total_after = total.value[1];
  const double least = 1 + std::min(kLeastChange, limit.value_or(kLeastChange));
  if (total.is_over(changes.scale, least)) changes.trend = Trend::grew;
  if (total.is_under(changes.scale, least)) changes.trend = Trend::shrank;
  changes.is_over_limit = limit && total.is_over(changes.scale, 1 + *limit);

  const PairedFunctions functions = pair_up(before.profile, after.profile, stacks);
  if (is_cumulative && changes.basis != Basis::requests)
    changes.common_factor = common_factor_of(functions, changes.scale);
  const double scale = changes.scale * changes.common_factor;
  const double least_change =
      kLeastShareOfTotal * std::max(std::abs(total.value[1]), std::abs(scale * total.value[0]));
  for (const auto& [id, function] : functions) {
    const double change = function.sum.change(scale);
    if (!function.sum.differs(scale) || std::abs(change) < least_change) continue;
    const auto most = std::ranges::max_element(
        function.by_stack, {}, [&](const auto& each) { return each.second.second.change(scale) * change; });
    changes.functions.push_back(
        {most->second.first, most->first, scale * function.sum.value[0], function.sum.value[1]});
  }
  std::ranges::stable_sort(changes.functions, {}, [](const auto& each) { return -std::abs(each.change()); });
  return changes;
}

}  // namespace longpole
