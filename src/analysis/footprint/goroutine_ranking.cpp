#include "analysis/footprint/goroutine_ranking.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/blame/blame.h"

namespace longpole {
namespace {

// Fewer come and go with the requests that are in flight.
constexpr double kFewestGained = 30;
// Two dumps cannot show that a rise is steady, so it must be larger.
constexpr double kFewestGainedBetweenTwo = 100;

StackId intern_spelled(const std::vector<SpelledFrame>& frames, StackTable& stacks) {
  StackId stack = StackId::none;
  for (const SpelledFrame& frame : std::views::reverse(frames)) {
    stack = stacks.intern({stack, stacks.intern_function(frame.function, frame.file, frame.owner),
                           stacks.intern_text(frame.file), frame.line});
  }
  return stack;
}

// Without code of the user's, the function that a goroutine was started with says the most about it.
StackId waiting_frame(StackId stack, const StackTable& stacks) {
  if (stacks.best_owner(stack) >= Owner::dependency) return frame_to_blame(stack, stacks);
  for (const StackId frame : stacks.outermost_first(stack)) {
    if (stacks.owner(frame) != Owner::runtime) return frame;
  }
  return frame_to_blame(stack, stacks);
}

// A finalizer that two dumps apart in time both show at the same line is stuck there.
void note_stuck_finalizer(RuntimeCounts& counts, std::span<const GoroutineDump> dumps, StackTable& stacks) {
  const auto finalizer_in = [&](const GoroutineDump& dump) {
    const auto group = std::ranges::find_if(dump.groups, &GoroutineGroup::runs_finalizers);
    if (group == dump.groups.end()) return StackId::none;
    counts.finalizers_stuck_for = std::max(counts.finalizers_stuck_for, group->longest_wait);
    return intern_spelled(group->stack, stacks);
  };
  const StackId last = finalizer_in(dumps.back());
  if (last == StackId::none) return;
  for (std::size_t index = dumps.size(); index-- > 0;) {
    if (finalizer_in(dumps[index]) != last) break;
    counts.finalizers_stuck_for =
        std::max(counts.finalizers_stuck_for,
                 static_cast<Nanos>(dumps.back().time) - static_cast<Nanos>(dumps[index].time));
  }
  counts.finalizer = last;
}

struct WaitingIn {
  std::vector<std::uint64_t> counts;  // In each dump.
  std::map<FunctionId, GoroutineRow> by_creator;
  std::map<FunctionId, std::uint64_t> largest_group;
};

void add_last(WaitingIn& waiting, const GoroutineGroup& group, StackId stack, StackTable& stacks) {
  const StackId creator = intern_spelled(group.creator, stacks);
  const FunctionId key = function_to_blame(creator, stacks);
  GoroutineRow& row = waiting.by_creator[key];
  if (std::uint64_t& largest = waiting.largest_group[key]; group.count > largest) {
    largest = group.count;
    row.stack = stack;
    row.blamed = waiting_frame(stack, stacks);
    row.creator = creator;
    row.wait_on = group.wait_on;
  }
  row.count += group.count;
  row.leaked += group.leaked;
  row.longest_wait = std::max(row.longest_wait, group.longest_wait);
}

bool is_growing(const std::vector<std::uint64_t>& counts, std::span<const GoroutineDump> dumps) {
  Series series;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    const bool is_timed = dumps.front().time != dumps.back().time;
    series.push_back({is_timed ? static_cast<Nanos>(dumps[index].time) : static_cast<Nanos>(index),
                      static_cast<double>(counts[index])});
  }
  const double first = series.front().size;
  if (series.size() > 2) return steady_rise(series, std::max(kFewestGained, first / 200)).has_value();
  return series.back().size - first >= std::max(kFewestGainedBetweenTwo, first / 20);
}

}  // namespace

void rank_goroutines(MemoryReport& report, std::span<const GoroutineDump> dumps, StackTable& stacks) {
  if (dumps.empty()) return;
  report.counts.goroutines = dumps.back().total;
  report.counts.goroutine_dumps = dumps.size();
  note_stuck_finalizer(report.counts, dumps, stacks);

  // Only the last dump may have creators, so growth goes by function, and its creators share it.
  std::map<FunctionId, WaitingIn> by_function;
  for (std::size_t index = 0; index < dumps.size(); ++index) {
    for (const GoroutineGroup& group : dumps[index].groups) {
      const StackId stack = intern_spelled(group.stack, stacks);
      WaitingIn& waiting = by_function[stacks.function(waiting_frame(stack, stacks))];
      waiting.counts.resize(dumps.size());
      waiting.counts[index] += group.count;
      if (index + 1 == dumps.size() && group.count > 0) add_last(waiting, group, stack, stacks);
    }
  }
  const double seconds =
      in_seconds(static_cast<Nanos>(dumps.back().time) - static_cast<Nanos>(dumps.front().time));
  for (auto& [function, waiting] : by_function) {
    const auto now = static_cast<double>(waiting.counts.back());
    for (auto& [creator, row] : waiting.by_creator) {
      const double gained =
          (now - static_cast<double>(waiting.counts.front())) * static_cast<double>(row.count) / now;
      row.gained = std::llround(gained);
      row.per_s = seconds > 0 ? gained / seconds : 0;
      row.is_growing = is_growing(waiting.counts, dumps);
      report.goroutines.push_back(row);
    }
  }
  // Of two that grow alike, as a connection's reader and writer do, the one that leads to the user's code is
  // first.
  std::ranges::stable_sort(report.goroutines, std::greater{}, [&](const GoroutineRow& row) {
    const bool is_users =
        std::max(stacks.best_owner(row.stack), stacks.best_owner(row.creator)) == Owner::user;
    return std::tuple(row.is_growing ? row.gained * (is_users ? 3 : 1) : 0, row.leaked, row.count);
  });
}

}  // namespace longpole
