// Makes a profile of CPU, wall or blocked time from what all goroutines or threads did.
#pragma once

#include <vector>

#include "analysis/profile/profile_type.h"
#include "base/warnings.h"
#include "model/activity.h"
#include "model/profile.h"

namespace longpole {

class ActivityProfiler final : public ActivitySink {
 public:
  explicit ActivityProfiler(ProfileType type) : type_(type) {}

  [[nodiscard]] bool wants(Kind kind) const override { return counts_in(type_, kind); }
  void on_activity(const Activity& activity) override;
  void on_sample(const CpuSample& sample) override;

  [[nodiscard]] std::vector<Profile::Row> rows(Warnings& warnings) const;

 private:
  ProfileType type_;
  ProfileBuilder waits_;
  ProfileBuilder running_;
  ProfileBuilder samples_;
};

}  // namespace longpole
