// Makes a profile of sampled allocations, or of the stacks that set off collections.
#pragma once

#include <algorithm>
#include <vector>

#include "model/memory.h"
#include "model/profile.h"
#include "model/profile_type.h"

namespace longpole {

class AllocationProfiler final : public MemorySink {
 public:
  explicit AllocationProfiler(ProfileType type) : type_(type) {}

  void begin(const RuntimeTraits& /*runtime*/, std::optional<WallTime> start) override {
    start_ = start;
    covered_ = 0;
  }
  void on_collection(const Collection& collection) override {
    on_covered(0, collection.time);
    if (type_ == ProfileType::gc_triggers && !collection.shares_trigger) rows_.add(collection.stack, 1);
  }
  void on_allocation(const Sample& sample) override {
    on_covered(0, sample.time);
    if (type_ != ProfileType::alloc_space) return;
    rows_.add(sample.stack, static_cast<std::int64_t>(sample.bytes), static_cast<std::int64_t>(sample.count));
  }
  void on_lost(Nanos /*time*/, std::uint64_t events) override { events_lost_ += events; }
  void on_covered(Nanos /*from*/, Nanos until) override { covered_ = std::max(covered_, until); }

  // start() and covered() describe the latest recording.
  [[nodiscard]] std::optional<WallTime> start() const { return start_; }
  [[nodiscard]] Nanos covered() const { return covered_; }

  [[nodiscard]] std::uint64_t events_lost() const { return events_lost_; }
  [[nodiscard]] std::vector<Profile::Row> rows() const { return rows_.rows(); }

 private:
  ProfileType type_;
  std::optional<WallTime> start_;
  Nanos covered_ = 0;
  std::uint64_t events_lost_ = 0;
  ProfileBuilder rows_;
};

}  // namespace longpole
