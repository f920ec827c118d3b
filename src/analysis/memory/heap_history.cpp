#include "analysis/memory/heap_history.h"

#include <algorithm>

namespace longpole {
namespace {

constexpr std::uint64_t kSmallestJump = 16'000'000;
constexpr std::size_t kFewestStepsForJump = 8;

}  // namespace

void HeapHistory::Step::merge(const Step& other) {
  if (points == 0) {
    *this = other;
    return;
  }
  points += other.points;
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  if (other.last_time >= last_time) {
    last = other.last;
    last_time = other.last_time;
  }
}

void HeapHistory::add(Nanos time, std::uint64_t bytes) {
  steps_.at(time).merge({1, bytes, bytes, bytes, time});
}

Nanos HeapHistory::start_of_step_at(Nanos time) const {
  return steps_.number_at(time) * step_length();
}

std::vector<HeapStep> HeapHistory::steps() const {
  std::vector<HeapStep> steps;
  steps.reserve(steps_.all().size());
  for (const auto& [number, step] : steps_.all()) {
    steps.push_back({number * step_length(), step_length(), step.points, step.least, step.most, step.last});
  }
  return steps;
}

// Finds the steepest rise within a tenth of the history. It is a jump if it covers most of the heap's whole
// range and no rise elsewhere comes close, which rules out both a steady climb and a sawtooth.
std::optional<HeapJump> HeapHistory::jump() const {
  const std::vector<HeapStep> all = steps();
  if (all.size() < kFewestStepsForJump) return std::nullopt;
  const std::size_t reach = std::max<std::size_t>(2, all.size() / 10);

  // A rise starts just after a step's last collection, so that it excludes the quiet time before it.
  std::vector<Nanos> calm_until;
  calm_until.reserve(steps_.all().size());
  for (const auto& [number, step] : steps_.all()) calm_until.push_back(step.last_time + kMicrosecond);

  std::vector<HeapJump> rises;
  for (std::size_t low = 0; low < all.size(); ++low) {
    for (std::size_t high = low + 1; high < std::min(all.size(), low + reach + 1); ++high) {
      if (all[high].most_bytes <= all[low].most_bytes) continue;
      rises.push_back({calm_until[low], all[high].start + all[high].duration,
                       all[high].most_bytes - all[low].most_bytes});
    }
  }
  if (rises.empty()) return std::nullopt;

  const std::uint64_t largest = std::ranges::max(rises, {}, &HeapJump::bytes).bytes;
  const HeapJump jump = std::ranges::min(rises, {}, [largest](const HeapJump& rise) {
    return rise.bytes >= largest - largest / 10 ? rise.until - rise.from : kForever;
  });
  const auto [lowest, highest] = std::ranges::minmax(all, {}, &HeapStep::most_bytes);
  const bool has_rival = std::ranges::any_of(rises, [&](const HeapJump& rise) {
    return (rise.until <= jump.from || rise.from >= jump.until) && rise.bytes > jump.bytes / 2;
  });
  const bool is_large = jump.bytes >= std::max({kSmallestJump, lowest.most_bytes / 5,
                                                (highest.most_bytes - lowest.most_bytes) / 2});
  return is_large && !has_rival ? std::optional(jump) : std::nullopt;
}

}  // namespace longpole
