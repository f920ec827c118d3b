// Makes a profile of CPU, wall or blocked time from what all goroutines or threads did.
#pragma once

#include <vector>

#include "model/activity.h"
#include "model/profile.h"
#include "model/profile_type.h"

namespace longpole {

class ActivityProfiler final : public ActivitySink {
 public:
  explicit ActivityProfiler(ProfileType type) : type_(type) {}

  [[nodiscard]] bool wants(Kind kind) const override { return counts_in(type_, kind); }
  void on_activity(const Activity& activity) override;
  void on_sample(const CpuSample& sample) override;

  // If false, running time is only guessed from the calls that ended it.
  [[nodiscard]] bool is_sampled() const;
  [[nodiscard]] std::vector<Profile::Row> rows() const;

 private:
  ProfileType type_;
  ProfileBuilder waits_;
  ProfileBuilder running_;
  ProfileBuilder samples_;
};

// Collects only the CPU samples, for a pass over a trace that mainly does something else.
class CpuSampleProfiler final : public ActivitySink {
 public:
  [[nodiscard]] bool wants(Kind /*kind*/) const override { return false; }
  [[nodiscard]] bool wants_only_samples() const override { return true; }
  void on_activity(const Activity& /*activity*/) override {}
  void on_sample(const CpuSample& sample) override { samples_.add(sample.stack, sample.weight); }

  [[nodiscard]] std::vector<Profile::Row> rows() const { return samples_.rows(); }

 private:
  ProfileBuilder samples_;
};

}  // namespace longpole
