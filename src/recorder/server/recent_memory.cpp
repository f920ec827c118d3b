#include "recorder/server/recent_memory.h"

#include <algorithm>

#include "analysis/memory/memory_ranking.h"
#include "output/export/metrics_page.h"

namespace longpole {

void RecentMemory::add(const Collection& collection) {
  if (collections_.size() == kMostCollections) collections_.pop_front();
  collections_.push_back(collection);
}

RankedMemory RecentMemory::rank(const RuntimeTraits& runtime, const ProcessEvidence& process, WallTime now) {
  // The readings start with the connection, and earlier collections may be of another run of the service.
  Nanos from = static_cast<Nanos>(now) - kPeriod;
  if (!process.readings.empty()) from = std::max(from, static_cast<Nanos>(process.readings.front().time));
  while (!collections_.empty() && collections_.front().time < from) collections_.pop_front();
  if (!collections_.empty() && (collections_.size() == kMostCollections || process.readings.empty()))
    from = collections_.front().time;

  MemoryRanking ranking(stacks_, {.since = Moment{}});
  ranking.begin(runtime, WallTime{from});
  ranking.on_covered(0, std::max<Nanos>(static_cast<Nanos>(now) - from, 0));
  for (Collection collection : collections_) {
    collection.time -= from;
    ranking.on_collection(collection);
  }
  ranking.on_process(process);
  Warnings unheeded;
  const MemoryReport report = ranking.finish(unheeded);
  return {monotonic_now(), report.process, name_of(report.finding.basis),
          label_value(stacks_.name(report.finding.blamed))};
}

}  // namespace longpole
