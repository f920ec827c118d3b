#include "runtimes/go/walk/cpu_usage.h"

#include <algorithm>

#include "base/hash.h"
#include "runtimes/go/walk/computation_namer.h"

namespace longpole::go {
namespace {

constexpr std::size_t kMaxRuns = 200'000;
constexpr std::ptrdiff_t kMaxRunsExamined = 256;
// The runtime preempts a goroutine within about this long.
constexpr Nanos kLongestRun = 25 * kMillisecond;

}  // namespace

void CpuUsage::add(const Span& running) {
  const StackId job = traits_.of(running.stack).job;
  // For a short run, the next event reliably shows only which job it was for.
  const bool is_vague =
      running.evidence == Evidence::next_event && running.end - running.start < ComputationNamer::kLong;
  if (runs_.size() == kMaxRuns) runs_.pop_front();
  runs_.push_back({running.start, running.end, is_vague ? job : running.stack, stacks_.function(job)});
}

std::optional<CpuHogs::Hog> CpuUsage::hog(Nanos start, Nanos end) const {
  const StackId stack = leader(start, end, (end - start) / 2);
  return stack == StackId::none ? std::nullopt : std::optional(Hog{Kind::running, stack});
}

StackId CpuUsage::leader(Nanos start, Nanos end, Nanos least) const {
  const auto ending_after = [&](Nanos time) {
    return std::partition_point(runs_.begin(), runs_.end(),
                                [time](const Run& run) { return run.end <= time; });
  };
  const auto first = ending_after(start);
  const std::ptrdiff_t count = ending_after(end + std::min(end - start, kLongestRun)) - first;
  const std::ptrdiff_t stride = count / kMaxRunsExamined + 1;
  const auto for_each_run = [&](auto visit) {
    for (std::ptrdiff_t i = 0; i < count; i += stride) {
      const Run& run = first[i];
      const Nanos points =
          (std::min(run.end, end) >> kGridShift) - (std::max(run.start, start) >> kGridShift);
      if (points > 0) visit(run, points * stride);
    }
  };

  // Boyer and Moore's majority vote.
  FunctionId first_job{};
  Nanos lead = 0;
  for_each_run([&](const Run& run, Nanos points) {
    lead += run.job == first_job ? points : -points;
    if (lead < 0) {
      first_job = run.job;
      lead = -lead;
    }
  });

  // Draws one of the leading job's stacks by weight, so that many intervals together give a fair profile.
  Nanos total = 0;
  Nanos led = 0;
  StackId drawn{};
  for_each_run([&](const Run& run, Nanos points) {
    total += points;
    if (run.job != first_job) return;
    led += points;
    const std::uint64_t draw =
        scramble(static_cast<std::uint64_t>(start + led)) % static_cast<std::uint64_t>(led);
    if (draw < static_cast<std::uint64_t>(points)) drawn = run.stack;
  });
  const bool is_hog = drawn != StackId::none && !traits_.of(drawn).is_tracer && 2 * led >= total &&
                      2 * led >= 2 * least >> kGridShift;
  return is_hog ? drawn : StackId::none;
}

}  // namespace longpole::go
