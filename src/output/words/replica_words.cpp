#include "output/words/replica_words.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/size.h"
#include "base/text.h"
#include "output/text/text_style.h"
#include "output/words/verdict_words.h"

namespace longpole {
namespace {

constexpr std::size_t kDifferencesTold = 3;

// `rows` must have the replicas that differ first.
template <class Row, class Describe>
std::vector<std::string> tell_differences(const std::vector<Row>& rows, Describe describe) {
  std::vector<std::string> sentences;
  std::size_t untold = 0;
  for (const Row& row : rows) {
    if (!row.difference) break;
    if (sentences.size() == kDifferencesTold) {
      ++untold;
    } else {
      sentences.push_back(
          fmt::format("{} differs from the rest: {}.", printable(row.name), describe(row, *row.difference)));
    }
  }
  if (untold > 0) sentences.push_back(fmt::format("So do {} more; --json lists all.", untold));
  return sentences;
}

}  // namespace

std::vector<std::string> replica_differences(const EndpointLatency& endpoint, const StackTable& stacks,
                                             const RuntimeTraits& runtime) {
  return tell_differences(
      endpoint.replicas, [&](const ReplicaLatency& row, const ReplicaLatency::Difference& difference) {
        const auto percentile = difference.is_of_p99 ? &Percentiles::p99 : &Percentiles::p50;
        std::string text = fmt::format("{} {} against {}", difference.is_of_p99 ? "p99" : "p50",
                                       format_duration(row.percentiles.*percentile),
                                       format_duration(difference.rest.*percentile));
        if (!difference.cause) return text;
        const Blame& blame = difference.cause->blame;
        const std::string location = short_location(stacks, blame.frame);
        return fmt::format("{}, because of {}{}", text, blame_headline(blame, stacks, runtime),
                           location.empty() ? "" : " (" + location + ")");
      });
}

std::vector<std::string> replica_differences(const MemoryReport& report, const StackTable& stacks) {
  return tell_differences(report.replicas, [&](const ReplicaMemory& row,
                                               const ReplicaMemory::Difference& difference) {
    std::vector<std::string> parts;
    if (difference.usual_heap)
      parts.push_back(fmt::format("a heap of {} against {}", format_bytes(row.largest_heap),
                                  format_bytes(*difference.usual_heap)));
    if (difference.usual_rate)
      parts.push_back(fmt::format("{:.1f} collections a second against {:.1f}", row.collections_per_s,
                                  *difference.usual_rate));
    // Name the function only if it sets off a clearly larger share of collections here than elsewhere.
    if (difference.usual_share) {
      parts.push_back(fmt::format("{} sets off {} of its collections against {}", place(stacks, row.function),
                                  percent(row.share), percent(*difference.usual_share)));
    }
    return fmt::format("{}", fmt::join(parts, "; "));
  });
}

}  // namespace longpole
