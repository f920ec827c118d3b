#include "analysis/latency/distribution.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace longpole {

void Distribution::add(Nanos duration) {
  ++count_;
  max_ = std::max(max_, duration);
  if (is_condensed_) {
    add_to_bucket(duration);
  } else {
    exact_.push_back(duration);
  }
}

void Distribution::add(const Distribution& other) {
  if (!other.is_condensed_) {
    for (const Nanos duration : other.exact_) add(duration);
    return;
  }
  condense();
  count_ += other.count_;
  max_ = std::max(max_, other.max_);
  for (const auto& [shift, counts] : other.octaves_) {
    Octave& own = octaves_[shift];
    std::ranges::transform(own, counts, own.begin(), std::plus{});
  }
}

void Distribution::condense() {
  for (const Nanos duration : exact_) add_to_bucket(duration);
  exact_ = std::vector<Nanos>();
  is_condensed_ = true;
}

Percentiles Distribution::percentiles() const {
  if (count_ == 0) return {};
  std::vector<Nanos> exact = exact_;
  // Percentiles are taken in ascending order, so each search can skip what the previous one put below it.
  auto unsorted = exact.begin();
  const auto at = [&](std::uint64_t percent) {
    const std::uint64_t rank = rank_of_percentile(count_, percent);
    if (is_condensed_) return bucketed_at_rank(rank);
    const auto place = exact.begin() + static_cast<std::ptrdiff_t>(rank - 1);
    std::nth_element(std::exchange(unsorted, place), place, exact.end());
    return *place;
  };
  return {count_, at(50), at(90), at(99), max_};
}

// A duration's bucket is given by its highest set bit and the kBucketBits bits after it.
void Distribution::add_to_bucket(Nanos duration) {
  const auto value = static_cast<std::uint64_t>(std::max<Nanos>(duration, 1 << kBucketBits));
  const int shift = static_cast<int>(std::bit_width(value)) - 1 - kBucketBits;
  ++octaves_[shift][(value >> shift) - (1 << kBucketBits)];
}

Nanos Distribution::bucketed_at_rank(std::uint64_t rank) const {
  std::uint64_t seen = 0;
  for (const auto& [shift, counts] : octaves_) {
    for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
      seen += counts[bucket];
      if (seen < rank) continue;
      const auto low = static_cast<Nanos>((counts.size() + bucket) << shift);
      return std::min(low + (Nanos{1} << shift) / 2, max_);
    }
  }
  return max_;
}

}  // namespace longpole
