#include "analysis/footprint/footprint_tally.h"

#include <algorithm>

#include "analysis/footprint/goroutine_ranking.h"
#include "analysis/footprint/process_account.h"

namespace longpole {
namespace {

// A queue that has a few objects at every collection is only busy.
constexpr std::uint64_t kFewestFinalizersStuck = 20;

template <class Counts>
StackId most_common(const Counts& counts) {
  const auto most = std::ranges::max_element(
      counts, {}, [](const auto& each) { return std::pair(each.second, each.first); });
  return most == counts.end() ? StackId::none : most->first;
}

}  // namespace

void FootprintTally::add(const Collection& collection, Nanos shift) {
  const Nanos time = collection.time + shift;
  if (collection.is_full) history_.full_heap.add(time, collection.heap_bytes);
  history_.reports_committed |= collection.committed_bytes > 0;
  // Older runtimes do not say, and the heap's size just before the collection is the best guess then.
  history_.committed.add(time, collection.committed_bytes > 0
                                   ? collection.committed_bytes
                                   : collection.heap_bytes + collection.allocated_bytes);
  // A rotated log's files are read newest first.
  if (time < history_.finalizers_seen_at && history_.finalizers_done_at != kForever) return;
  history_.finalizers_seen_at = time;
  history_.finalizers_waiting = collection.finalizers_waiting;
  if (collection.finalizers_waiting == 0) history_.finalizer = StackId::none;
  if (collection.finalizers_waiting == 0 || history_.finalizers_done_at == kForever)
    history_.finalizers_done_at = time;
}

void FootprintTally::note(Nanos time, Sighting what, StackId stack) {
  if (what == Sighting::assembly_loaded) ++history_.assembly_loaders[stack];
  if (what == Sighting::thread_started) ++history_.thread_starters[stack];
  if (what != Sighting::finalizer_running) return;
  history_.finalizer = stack;
  history_.finalizers_seen_at = std::max(history_.finalizers_seen_at, time);
}

void FootprintTally::note(const RuntimeFacts& facts) {
  if (facts.heap_limit > 0) facts_.heap_limit = facts.heap_limit;
  if (facts.assemblies > 0) facts_.assemblies = facts.assemblies;
}

void FootprintTally::fill(MemoryReport& report, StackTable& stacks) const {
  RuntimeCounts& counts = report.counts;
  counts = {.heap_limit = facts_.heap_limit,
            .thread_starter = most_common(history_.thread_starters),
            .assemblies = facts_.assemblies,
            .assembly_loader = most_common(history_.assembly_loaders),
            .finalizers_waiting = history_.finalizers_waiting,
            .finalizer = history_.finalizer};
  for (const auto& [stack, loads] : history_.assembly_loaders) counts.assemblies_loaded += loads;
  if (counts.finalizers_waiting >= kFewestFinalizersStuck || counts.finalizer != StackId::none)
    counts.finalizers_stuck_for =
        history_.finalizers_seen_at - std::min(history_.finalizers_seen_at, history_.finalizers_done_at);

  report.full_heap = history_.full_heap.steps();
  const bool has_committed = history_.reports_committed || !history_.evidence.readings.empty();
  account_for_process(report, history_.evidence.readings,
                      has_committed ? history_.committed.steps() : std::vector<HeapStep>());
  rank_goroutines(report, history_.evidence.dumps, stacks);
  if (report.jump) return;
  // Spikes that come again and again do not stand out from each other.
  Series heap;
  for (const HeapStep& step : report.heap)
    heap.push_back({step.start + step.duration, static_cast<double>(step.most_bytes)});
  const std::optional<HeapJump> spike = find_spike(heap);
  // The heap alone swings with its large garbage, so it must at least double.
  if (spike && spike->fell_back &&
      static_cast<double>(spike->bytes) > std::ranges::max(heap, {}, &SizeAt::size).size / 2)
    report.jump = spike;
}

}  // namespace longpole
