#include "output/words/verdict_words.h"

#include <fmt/format.h>

#include "analysis/latency/tail.h"
#include "base/text.h"
#include "output/text/text_style.h"
#include "output/words/chain_words.h"

namespace longpole {

std::string blame_headline(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime) {
  return headline(blame.chain, blame.frame, stacks, runtime) + (blame.is_guess ? " (a guess)" : "");
}

std::string verdict_in_words(const EndpointLatency& endpoint) {
  const auto& speed = endpoint.slower_speed;
  if (endpoint.verdict == Verdict::too_few_requests) {
    return fmt::format("Too few requests for a p99, which needs {}. A longer capture would rank the causes",
                       kEnoughRequests);
  }
  if (speed && endpoint.verdict == Verdict::no_clear_cause)
    return "No clear cause beyond that: the slower speed is common, and nothing stands out above it";
  return fmt::format("{} slowest {} take {} longer than {}",
                     endpoint.verdict == Verdict::cause_found ? "The" : "No clear cause: the",
                     with_commas(endpoint.tail_size), format_duration(endpoint.excess),
                     speed && speed->is_baseline ? "the slower speed" : "typical ones");
}

std::string verdict_in_brief(const EndpointLatency& endpoint, const StackTable& stacks,
                             const RuntimeTraits& runtime) {
  if (endpoint.verdict == Verdict::cause_found)
    return blame_headline(endpoint.causes.front().blame, stacks, runtime);
  if (endpoint.slower_speed)
    return "two speeds: " + blame_headline(endpoint.slower_speed->blame, stacks, runtime);
  return endpoint.verdict == Verdict::too_few_requests ? "too few requests" : "no clear cause";
}

std::string baseline_in_words(const EndpointLatency& endpoint) {
  if (!endpoint.baseline) return {};
  const Percentiles& pooled = endpoint.baseline->pooled;
  return fmt::format(
      "Its fast requests mostly show no handler name. With {} unnamed requests: p50 {}, p99 {}.",
      with_commas(pooled.count - endpoint.percentiles.count), format_duration(pooled.p50),
      format_duration(pooled.p99));
}

std::string two_speeds_in_words(const EndpointLatency& endpoint) {
  const auto& speed = endpoint.slower_speed;
  if (!speed) return {};
  return fmt::format("Two speeds: about {}, and in {} of requests about {}, because of ",
                     format_duration(speed->faster), percent(speed->share), format_duration(speed->slower));
}

std::string backlog_in_words(const Cause& cause) {
  if (cause.backlog == 0 || cause.backlog < cause.excess / 10) return {};
  return fmt::format("{} of this is spent afterwards, queuing behind others that it held up.",
                     format_duration(cause.backlog));
}

}  // namespace longpole
