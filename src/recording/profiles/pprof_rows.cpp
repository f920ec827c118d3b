#include "recording/profiles/pprof_rows.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "model/heap_profile.h"
#include "recording/profiles/sample_types.h"

namespace longpole {
namespace {

// A pprof sample sums many of the profiler's samples. Each kind of profile gives their number differently.
class RowMaker {
 public:
  RowMaker(const pprof::Profile& profile, std::size_t type, Measure measure)
      : profile_(profile), type_(type), unit_(unit_of_type(profile, type)), measure_(measure) {
    const std::string& name = profile.type_name(type);
    const std::string family = name.substr(0, name.find('_'));
    if (family == "alloc" || family == "inuse") {
      space_ = unit_.base == kBytes ? type : find_type(profile, family + "_space");
      allocated_ = find_type(profile, "alloc_space");
      if (name == kGrowthType) {
        in_use_ = find_type(profile, "inuse_space");
      } else {
        objects_ = find_type(profile, family + "_objects");
      }
    }
    if (space_) bytes_in_unit_ = unit_of_type(profile, *space_).size;
    if (unit_.base == kCount) counted_ = type;
    for (const std::string& each :
         {family + "_samples", family + "_count", std::string("samples"), std::string("contentions")}) {
      if (!counted_) counted_ = profile.find_sample_type(each);
    }
    period_ = period_in(profile, space_ ? kBytes : unit_.base);
  }

  [[nodiscard]] Profile::Row row(const pprof::Profile::Sample& sample, StackId stack) const {
    Profile::Row row{.stack = stack, .value = sample.values[type_] * unit_.size};
    if (row.value == 0) return row;
    const double square = static_cast<double>(row.value) * static_cast<double>(row.value);
    if (space_ && period_ > 1) {
      const HeapSamples samples = heap_samples(sample, *space_);
      row.count = samples.count;
      row.variance = square * relative_variance(sample, *space_, samples);
    } else if (const std::optional<std::size_t> column = counted_ ? counted_ : objects_;
               column || period_ > 1) {
      row.count = std::max<std::int64_t>(1, std::abs(column ? sample.values[*column] : row.value / period_));
      // Other counts vary with the load, but a leaked goroutine stays, so its count has no variance.
      if (profile_.type_name(type_) != "goroutineleak")
        row.variance = square / static_cast<double>(row.count);
    } else if (period_ == 1) {
      // No timer is that fine, so a period of 1 means none, and the row may be a single sample.
      row.variance = square;
    }
    return row;
  }

 private:
  [[nodiscard]] HeapSamples heap_samples(const pprof::Profile::Sample& sample, std::size_t space) const {
    const auto bytes = static_cast<double>(sample.values[space] * bytes_in_unit_);
    auto size = static_cast<double>(object_size(profile_, sample));
    if (size == 0 && objects_ && sample.values[*objects_] != 0)
      size = bytes / static_cast<double>(sample.values[*objects_]);
    return {bytes, size, period_};
  }

  [[nodiscard]] double relative_variance(const pprof::Profile::Sample& sample, std::size_t space,
                                         const HeapSamples& samples) const {
    if (measure_ == Measure::level) return samples.relative_variance;
    // How often a program allocates is itself a matter of chance, even where every object is seen.
    if (measure_ != Measure::change) return 1 / static_cast<double>(samples.count);
    const auto value = [&](std::size_t type) { return static_cast<double>(sample.values[type]); };
    if (!allocated_ || value(space) == 0) return samples.relative_variance;
    const double turnover = turnover_behind(value(space), value(*allocated_),
                                            in_use_ ? std::optional(value(*in_use_)) : std::nullopt);
    return samples.relative_variance * turnover / std::abs(value(space));
  }

  const pprof::Profile& profile_;
  std::size_t type_;
  pprof::Unit unit_;
  Measure measure_;
  std::int64_t period_ = 0;
  std::optional<std::size_t> counted_;
  // The remaining members are set only for a heap profile.
  std::optional<std::size_t> objects_;
  std::optional<std::size_t> space_;
  std::optional<std::size_t> allocated_;
  std::optional<std::size_t> in_use_;  // Set only when the rows are of growth.
  std::int64_t bytes_in_unit_ = 1;
};

}  // namespace

Profile profile_of_type(const pprof::Profile& profile, std::size_t type,
                        std::span<const StackId> sample_stacks, const RuntimeTraits& runtime) {
  Profile result{.type = profile.type_name(type),
                 .unit = std::string(unit_of_type(profile, type).base),
                 .measure = measure_of(profile, type, runtime)};
  if (result.measure != Measure::level) result.duration = profile.duration_ns;
  if (profile.time_ns > 0) result.start = WallTime{profile.time_ns};

  const RowMaker maker(profile, type, result.measure);
  ProfileBuilder rows;
  for (std::size_t index = 0; index < profile.samples.size(); ++index)
    rows.add(maker.row(profile.samples[index], sample_stacks[index]));
  result.rows = rows.rows();
  return result;
}

}  // namespace longpole
