#include "paths/process_pauses.h"

#include <algorithm>

namespace longpole {

std::vector<ProcessPause> long_pauses(const Pauses& pauses, const Stops& stops, Nanos until) {
  constexpr Nanos kLeastLength = 2 * kMillisecond;
  std::vector<ProcessPause> all;
  for (const Overlay& stop : stops.overlapping(0, until)) {
    if (stop.end - stop.start < kLeastLength) continue;
    write_stop({}, stop, all.emplace_back(ProcessPause{stop.start, stop.end}).chain,
               [](const Link& link, std::vector<Link>& links) { links.push_back(link); });
  }
  for (const Overlay& pause : pauses.list()) {
    // A stop is the outer cause of a pause that it lies in.
    if (pause.end - pause.start < kLeastLength || 2 * (stops.total(Kind::throttled, pause.start, pause.end) +
                                                       stops.total(Kind::frozen, pause.start, pause.end)) >
                                                      pause.end - pause.start)
      continue;
    all.push_back({pause.start, pause.end, {{.kind = pause.kind}, culprit_of(pause)}});
  }
  std::ranges::stable_sort(all, {}, &ProcessPause::end);
  return all;
}

}  // namespace longpole
