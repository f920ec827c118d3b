// Makes profiles of the time on requests' critical paths.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/blame/chain_table.h"
#include "model/activity.h"
#include "model/profile.h"
#include "model/profile_type.h"

namespace longpole {

// Joins a chain into one stack: the request's own, then the stacks of whatever it waited for as callees.
StackId joined_stack(Chain chain, StackTable& stacks);

class PathProfiler {
 public:
  PathProfiler(ProfileType type, StackTable& stacks, Warnings& warnings)
      : type_(type), stacks_(stacks), chains_(stacks, warnings) {}

  // The path stands for `weight` requests.
  void add(const Path& path, std::uint64_t weight);
  // Adds the joined stacks to the table.
  std::vector<Profile::Row> rows();

 private:
  ProfileType type_;
  StackTable& stacks_;
  ChainTable chains_;
  std::vector<Profile::Row> by_chain_;
};

// Takes all CPU samples first, and then keeps those that fall on the paths given to add().
class PathSampler final : public ActivitySink {
 public:
  // This many take about 100 MB. Later samples are left out.
  static constexpr std::size_t kMaxSamples = 3'000'000;

  explicit PathSampler(Warnings& warnings) : warnings_(warnings) {}

  [[nodiscard]] bool wants(Kind /*kind*/) const override { return false; }
  void on_activity(const Activity& /*activity*/) override {}
  void on_sample(const CpuSample& sample) override;
  // Call before the samples of another recording.
  void forget_samples();

  void add(const Path& path);
  [[nodiscard]] bool saw_samples() const { return saw_samples_; }
  [[nodiscard]] std::vector<Profile::Row> rows() const { return kept_.rows(); }

 private:
  Warnings& warnings_;
  std::map<ActorId, std::vector<CpuSample>> by_actor_;
  std::size_t held_ = 0;
  bool saw_samples_ = false;
  ProfileBuilder kept_;
};

}  // namespace longpole
