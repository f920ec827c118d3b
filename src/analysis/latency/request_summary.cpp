#include "analysis/latency/request_summary.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/hash.h"

namespace longpole {

RequestSummary summarize_request(const Request& request, const Path& path, ChainTable& chains) {
  using Part = RequestSummary::Part;
  // Segments are summed by chain, since a path through a queue has hundreds of segments but few chains.
  std::vector<Part> parts;
  boost::unordered_flat_map<std::uint64_t, std::size_t> places(
      std::min<std::size_t>(path.segments.size(), 64));
  const auto key = [](const Part& part) { return pack(part.slack, static_cast<std::uint32_t>(part.chain)); };
  for (const Segment& segment : path.segments) {
    const Part part{chains.intern(path.chain(segment)), segment.slack};
    const auto [place, is_new] = places.try_emplace(key(part), parts.size());
    if (is_new) parts.push_back(part);
    parts[place->second].time += segment.duration();
    parts[place->second].calls += segment.calls;
  }
  std::ranges::sort(parts, {}, key);
  return {request.id,  request.start,  request.duration(), {parts.begin(), parts.end()},
          path.slacks, request.replica};
}

}  // namespace longpole
