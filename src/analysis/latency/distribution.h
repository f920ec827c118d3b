// The durations of all of an endpoint's requests: exact until condensed, then within 0.2%.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "base/time.h"

namespace longpole {

// The nearest-rank percentile, counting from 1: the smallest rank with at least `percent` of
// `count` at or below it.
constexpr std::uint64_t rank_of_percentile(std::uint64_t count, std::uint64_t percent) {
  return (count * percent + 99) / 100;
}

struct Percentiles {
  std::uint64_t count = 0;
  Nanos p50 = 0;
  Nanos p90 = 0;
  Nanos p99 = 0;
  Nanos max = 0;
};

class Distribution {
 public:
  void add(Nanos duration);
  void add(const Distribution& other);
  // Replaces the exact durations with counts per bucket, from now on.
  void condense();

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::size_t exact_count() const { return exact_.size(); }
  [[nodiscard]] Percentiles percentiles() const;

 private:
  static constexpr int kBucketBits = 8;
  using Octave = std::array<std::uint64_t, 1 << kBucketBits>;

  void add_to_bucket(Nanos duration);
  [[nodiscard]] Nanos bucketed_at_rank(std::uint64_t rank) const;

  std::vector<Nanos> exact_;
  std::map<int, Octave> octaves_;  // Keyed by the right shift that turns a duration into its bucket.
  bool is_condensed_ = false;
  std::uint64_t count_ = 0;
  Nanos max_ = 0;
};

}  // namespace longpole
