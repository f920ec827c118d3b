#include "analysis/profile/activity_profiler.h"

#include <cmath>

namespace longpole {
namespace {

// If samples cover less than this share of the running time, the profiler was off for most of it.
constexpr double kLeastSampledShare = 0.1;

}  // namespace

// The only GC assist among activities is a goroutine blocked until it gets assist credit, which is a wait.
void ActivityProfiler::on_activity(const Activity& activity) {
  if (activity.kind == Kind::running) {
    running_.add(activity.stack, activity.duration());
  } else if (type_ == ProfileType::wall) {
    waits_.add(activity.stack, activity.duration(), 1,
               is_on_cpu(activity.kind) ? Kind::other : activity.kind);
  } else if (type_ != ProfileType::cpu && activity.is_whole) {
    waits_.add(activity.stack, activity.duration());
  }
}

void ActivityProfiler::on_sample(const CpuSample& sample) {
  if (type_ == ProfileType::cpu || (type_ == ProfileType::wall && sample.is_running))
    samples_.add(sample.stack, sample.weight);
}

bool ActivityProfiler::is_sampled() const {
  const auto total = [](const ProfileBuilder& rows) {
    return static_cast<double>(Profile{.rows = rows.rows()}.total());
  };
  return total(samples_) >= kLeastSampledShare * total(running_);
}

// The scheduler's events say how long goroutines ran, but only samples say where.
std::vector<Profile::Row> ActivityProfiler::rows() const {
  const Profile running{.rows = running_.rows()};
  const Profile samples{.rows = samples_.rows()};
  const auto ran = static_cast<double>(running.total());
  const auto sampled = static_cast<double>(samples.total());
  const bool has_samples = is_sampled();
  if (type_ == ProfileType::cpu) return has_samples ? samples.rows : uncounted(running.rows);

  ProfileBuilder all = waits_;
  const double scale = has_samples && sampled > 0 ? ran / sampled : 1;
  for (const Profile::Row& row : has_samples ? samples.rows : running.rows) {
    all.add({row.stack, Kind::running, std::llround(scale * static_cast<double>(row.value)), row.count,
             scale * scale * row.variance});
  }
  return all.rows();
}

}  // namespace longpole
