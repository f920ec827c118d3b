#include "analysis/request_summary.h"

#include <algorithm>
#include <utility>

namespace longpole {

RequestSummary summarize_request(const Request& request, const Path& path, ChainTable& chains) {
  using Part = RequestSummary::Part;
  std::vector<Part> parts;
  parts.reserve(path.segments.size());
  for (const Segment& segment : path.segments) {
    parts.push_back({chains.intern(path.chain(segment)), segment.slack, segment.duration()});
  }
  const auto key = [](const Part& part) { return std::pair(part.slack, part.chain); };
  std::ranges::sort(parts, {}, key);

  auto merged_end = parts.begin();
  for (const Part part : parts) {
    if (merged_end != parts.begin() && key(merged_end[-1]) == key(part)) {
      merged_end[-1].time += part.time;
    } else {
      *merged_end++ = part;
    }
  }
  return {request.id, request.start, request.duration(), {parts.begin(), merged_end}, path.slacks};
}

}  // namespace longpole
