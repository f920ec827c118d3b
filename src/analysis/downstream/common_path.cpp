#include "analysis/downstream/common_path.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/blame/chain_table.h"

namespace longpole {

Path common_path(std::span<Path> paths, const StackTable& stacks) {
  Warnings unheeded;
  ChainTable chains(stacks, unheeded);
  std::map<ChainId, Nanos> common;
  for (Path& path : paths) {
    for (Link& link : path.links) link.is_of_several = link.role == Role::called;
    std::map<ChainId, Nanos> times;
    for (const Segment& segment : path.segments)
      times[chains.intern(path.chain(segment))] += segment.duration();
    if (&path == paths.data()) common = times;
    for (auto& [chain, time] : common) time = std::min(time, times[chain]);
  }

  Path path = std::move(paths.front());
  Nanos in_common = 0;
  for (const Segment& segment : std::exchange(path.segments, {})) {
    Nanos& left = common[chains.intern(path.chain(segment))];
    const Nanos kept = std::min(left, segment.duration());
    left -= kept;
    in_common += kept;
    if (kept < segment.duration()) path.segments.push_back({segment.start, segment.end - kept});
    if (kept > 0) path.segments.emplace_back(segment).start = segment.end - kept;
  }
  return 2 * in_common >= path.segments.back().end - path.segments.front().start ? std::move(path) : Path{};
}

}  // namespace longpole
