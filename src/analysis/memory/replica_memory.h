// Sets replicas' collections side by side, and says which stand apart from the rest.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/memory/memory_report.h"

namespace longpole {

class ReplicaMemoryTally {
 public:
  explicit ReplicaMemoryTally(const StackTable& stacks) : stacks_(stacks) {}

  // Until this is called, nothing is counted.
  void begin_recording(const std::string& replica);
  void cover(Nanos from, Nanos until);
  // Where recordings overlap, a collection counts twice. So does the time, which keeps the rate right.
  void add(const Collection& collection);

  // Empty unless there are several replicas.
  [[nodiscard]] std::vector<ReplicaMemory> compare() const;

 private:
  struct Trigger {
    StackId frame{};
    double count = 0;
  };
  struct Tally {
    Nanos covered = 0;
    double collections = 0;
    std::uint64_t largest_heap = 0;
    std::map<FunctionId, Trigger> triggers;

    [[nodiscard]] double rate() const { return covered > 0 ? collections / in_seconds(covered) : 0; }
  };

  [[nodiscard]] ReplicaMemory describe(const std::string& name, const Tally& own) const;

  const StackTable& stacks_;
  std::map<std::string, Tally> tallies_;
  // These describe the recording being read.
  std::optional<std::string> current_;
  Nanos from_ = 0;
  Nanos until_ = 0;
  bool has_span_ = false;
};

}  // namespace longpole
