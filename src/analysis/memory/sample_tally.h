// Sums samples by the function that each one's stack blames.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/memory/memory_report.h"

namespace longpole {

// The frames of some stacks, each counted as often as it was seen.
struct FrameCount {
  double all = 0;
  double unnamed = 0;

  void add(const StackTable& stacks, StackId stack, std::uint64_t times);
};

class SampleTally {
 public:
  // Past this many pairs of call and type, new pairs add to their function without a type.
  static constexpr std::size_t kMaxTypeEntries = 100'000;
  static constexpr std::size_t kTypesInRow = 5;

  explicit SampleTally(const StackTable& stacks) : stacks_(stacks) {}

  void add(const Sample& sample);
  void clear();

  [[nodiscard]] std::uint64_t bytes() const { return total_.bytes; }
  [[nodiscard]] std::uint64_t samples() const { return total_.samples; }
  // One row for each function that is to blame.
  [[nodiscard]] std::vector<BytesRow> rows(const RuntimeTraits& runtime) const;
  // One row for each call_site_of(), which keeps what a later reader needs to place the blame.
  [[nodiscard]] std::vector<BytesRow> rows_by_call_site() const;
  void count_frames(FrameCount& count) const;

 private:
  struct Sum {
    std::uint64_t bytes = 0;
    std::uint64_t samples = 0;
  };

  [[nodiscard]] std::vector<BytesRow> rows_by(
      const std::function<std::pair<std::uint64_t, StackId>(StackId)>& key_and_frame) const;

  const StackTable& stacks_;
  Sum total_;
  boost::unordered_flat_map<StackId, Sum> by_stack_;
  boost::unordered_flat_map<std::pair<StackId, TextId>, std::uint64_t> by_type_;
};

}  // namespace longpole
