#include "runtimes/go/pprof_rows.h"

#include <algorithm>
#include <optional>
#include <string>

#include "runtimes/go/profile_stacks.h"

namespace longpole::go {
namespace {

// A pprof sample sums many of the profiler's. How many is told in a different way for each kind of profile.
class SampleCounter {
 public:
  SampleCounter(const pprof::Profile& profile, std::size_t type) : type_(type), period_(profile.period) {
    const std::string& name = profile.strings[profile.sample_types[type].type];
    const std::string& unit = profile.strings[profile.sample_types[type].unit];
    if (name.starts_with("alloc_") || name.starts_with("inuse_")) {
      const std::string family = name.substr(0, name.find('_'));
      counted_ = profile.find_sample_type(family + "_objects");
      periodic_ = profile.find_sample_type(family + "_space");
    } else if (unit == kCount) {
      counted_ = type;
    } else {
      counted_ = profile.find_sample_type("samples");
      if (!counted_) counted_ = profile.find_sample_type("contentions");
      if (!counted_ && profile.strings[profile.period_type.unit] == unit) periodic_ = type;
    }
    if (period_ <= 0) periodic_.reset();
  }

  [[nodiscard]] std::int64_t count(const pprof::Profile::Sample& sample) const {
    if (sample.values[type_] <= 0 || (!counted_ && !periodic_)) return 0;
    std::int64_t count = sample.values[counted_.value_or(type_)];
    // An object larger than the period is still one sample.
    if (periodic_) count = std::min(count, sample.values[*periodic_] / period_);
    return std::max<std::int64_t>(count, 1);
  }

 private:
  std::size_t type_;
  std::int64_t period_;
  std::optional<std::size_t> counted_;
  std::optional<std::size_t> periodic_;
};

}  // namespace

void add_pprof_rows(const pprof::Profile& profile, std::size_t type, StackTable& stacks,
                    ProfileBuilder& rows) {
  const SampleCounter counter(profile, type);
  const std::vector<StackId> sample_stacks = intern_profile_stacks(profile, stacks);
  for (std::size_t index = 0; index < profile.samples.size(); ++index) {
    const pprof::Profile::Sample& sample = profile.samples[index];
    rows.add(sample_stacks[index], sample.values[type], counter.count(sample));
  }
}

}  // namespace longpole::go
