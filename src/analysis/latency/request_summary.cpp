#include "analysis/latency/request_summary.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/hash.h"

namespace longpole {

RequestSummary summarize_request(const Request& request, const Path& path, ChainTable& chains) {
  using Part = RequestSummary::Part;
  const auto key = [](const Part& part) { return pack(part.slack, static_cast<std::uint32_t>(part.chain)); };
  const auto add = [](Part& sum, const Part& part) {
    sum.time += part.time;
    sum.calls += part.calls;
  };

  // A path through a queue has hundreds of segments but few chains, so most are summed before the sort.
  std::vector<Part> parts;
  parts.reserve(std::min<std::size_t>(path.segments.size(), 64));
  std::array<std::uint32_t, 128> latest_part{};
  std::array<std::pair<std::uint64_t, ChainId>, 128> interned{};  // By where the path has the chain.
  for (const Segment& segment : path.segments) {
    const std::uint64_t links = pack(segment.first_link, segment.link_count);
    auto& known = interned[segment.first_link % interned.size()];
    if (known.first != links) known = {links, chains.intern(path.chain(segment))};
    const Part part{known.second, segment.slack, segment.duration(), segment.calls};
    std::uint32_t& place = latest_part[index_of(part.chain) % latest_part.size()];
    if (place < parts.size() && key(parts[place]) == key(part)) {
      add(parts[place], part);
    } else {
      place = static_cast<std::uint32_t>(parts.size());
      parts.push_back(part);
    }
  }
  std::ranges::sort(parts, {}, key);
  std::size_t distinct = 0;
  for (const Part& part : parts) {
    if (distinct > 0 && key(parts[distinct - 1]) == key(part)) {
      add(parts[distinct - 1], part);
    } else {
      parts[distinct++] = part;
    }
  }
  parts.resize(distinct);
  return {request.id,  request.start,  request.duration(), {parts.begin(), parts.end()},
          path.slacks, request.replica};
}

}  // namespace longpole
