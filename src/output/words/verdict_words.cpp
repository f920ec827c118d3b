#include "output/words/verdict_words.h"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "analysis/blame/blame.h"
#include "analysis/latency/finding.h"
#include "analysis/latency/tail.h"
#include "base/text.h"
#include "output/text/text_style.h"
#include "output/words/chain_words.h"
#include "output/words/downstream_words.h"

namespace longpole {
namespace {

constexpr std::size_t kEndpointsNamed = 3;
// Nobody needs to know where a faster request spends its time.
constexpr Nanos kLeastTypicalTold = 20 * kMillisecond;
// A longer path keeps its first and last two frames, and the two on each side of the blamed one.
constexpr std::ptrdiff_t kFramesOnALine = 9;
constexpr std::ptrdiff_t kFramesKept = 2;

std::string joined_frames(const std::vector<StackId>& frames, StackId blamed, const StackTable& stacks) {
  const std::ptrdiff_t count = std::ssize(frames);
  const std::ptrdiff_t middle = std::ranges::find(frames, blamed) - frames.begin();
  std::vector<std::string> names;
  for (std::ptrdiff_t index = 0; index < count; ++index) {
    const bool is_kept = count <= kFramesOnALine || index < kFramesKept || index >= count - kFramesKept ||
                         std::abs(index - middle) <= kFramesKept;
    if (is_kept || names.back() != "…")
      names.push_back(is_kept ? short_function(enclosing_label(stacks, frames[index])) : "…");
  }
  return fmt::to_string(fmt::join(names, " → "));
}

}  // namespace

std::string blame_headline(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime) {
  if (blame.wait_on == WaitOn::transit) return headline(blame.chain, blame.frame, stacks, runtime);
  if (!blame.hops.empty()) {
    return blame_headline(within_service(blame), stacks, runtime_in(blame.service(), stacks, runtime)) +
           service_suffix(blame.chain, stacks);
  }
  if (blame.is_deadlock()) {
    const std::string other =
        short_function(enclosing_label(stacks, frame_to_blame(blame.chain.end()[-2].stack, stacks)));
    const std::string own = short_function(blame.function);
    return own == other ? "likely deadlock in " + own
                        : fmt::format("likely deadlock of {} and {}", own, other);
  }
  if (blame.rival != TextId::none) return "preemption by " + printable(stacks.text(blame.rival));
  if (const CallCounts& calls = blame.calls; calls.are_many) {
    return fmt::format("{} from {}{}", many_calls_in_words(blame), short_function(blame.function),
                       usual_calls_in_words(calls));
  }
  return headline(blame.kind, blame.wait_on, blame.frame, stacks, runtime) +
         (blame.is_guess() ? " (a guess)" : "");
}

// Where only some of the slow requests run the loop, their mean would be a count that no request has.
std::string many_calls_in_words(const Blame& blame) {
  const CallCounts& calls = blame.calls;
  const auto most = static_cast<double>(calls.most);
  return most < 1.25 * calls.slow ? calls_in_words(calls.slow, calls.each, blame.wait_on)
                                  : "up to " + calls_in_words(most, calls.each, blame.wait_on);
}

std::string usual_calls_in_words(const CallCounts& calls) {
  return calls.typical < 0.5 ? "" : ", against " + with_commas(std::llround(calls.typical));
}

std::string call_path_in_words(const Blame& blame, const StackTable& stacks) {
  if (!blame.hops.empty()) {
    std::string path;
    for (const Hop& hop : blame.hops)
      path += fmt::format("{} → [{}] ", joined_frames(hop.path, hop.path.back(), stacks),
                          service_label(hop.service, stacks));
    const std::string rest = call_path_in_words(within_service(blame), stacks);
    const bool has_code = blame.frame != StackId::none && !traits_of(blame.kind).strikes_by_chance();
    const std::string endpoint = short_function(stacks.text(blame.hops.back().endpoint));
    return path + (!has_code ? endpoint : rest.empty() ? short_function(blame.function) : rest);
  }
  if (blame.frame == StackId::none || blame.is_deadlock()) return {};
  std::vector<StackId> frames = blame.callers;
  frames.push_back(blame.frame);
  frames.insert(frames.end(), blame.via.begin(), blame.via.end());
  const std::string path = joined_frames(frames, blame.frame, stacks);
  if (!blame.waiter.empty())
    return fmt::format("{}, held up by {}", joined_frames(blame.waiter, StackId::none, stacks), path);
  return frames.size() == 1 ? "" : path;
}

std::string verdict_in_words(const EndpointLatency& endpoint) {
  if (endpoint.percentiles.count == 0) return "None of its requests both began and finished in the recording";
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
  if (const auto& open = endpoint.unfinished) {
    return fmt::format(
        "{} {}{}", with_commas(open->count), open->is_queue ? "queued" : "stuck",
        open->causes.empty() ? "" : ": " + blame_headline(open->causes.front().blame, stacks, runtime));
  }
  if (endpoint.long_poll == EndpointLatency::LongPoll::yes) return "a long poll";
  if (endpoint.verdict == Verdict::cause_found)
    return blame_headline(endpoint.causes.front().blame, stacks, runtime);
  if (endpoint.slower_speed)
    return "two speeds: " + blame_headline(endpoint.slower_speed->blame, stacks, runtime);
  const std::string verdict =
      endpoint.verdict == Verdict::too_few_requests ? "too few requests" : "no clear cause";
  if (const SlowRequest::Part* part = costly_part(endpoint))
    return verdict + "; mostly " + blame_headline(part->blame, stacks, runtime);
  const bool is_telling = endpoint.percentiles.count >= kFewestForATypicalOne && !endpoint.typical.empty() &&
                          endpoint.typical.front().time >= kLeastTypicalTold &&
                          2 * endpoint.typical.front().time >= endpoint.typical_time;
  return is_telling ? verdict + "; mostly " + blame_headline(endpoint.typical.front().blame, stacks, runtime)
                    : verdict;
}

std::string others_in_words(std::string_view lead, const LatencyFinding& finding,
                            const LatencyReport& report) {
  std::vector<std::string> names;
  for (const std::size_t index : finding.also_hurt) {
    if (names.size() < kEndpointsNamed) names.push_back(short_function(report.endpoints[index].name));
  }
  if (names.empty()) return {};
  if (const std::size_t more = finding.also_hurt.size() - names.size(); more > 0)
    names.push_back(fmt::format("{} more", more));
  const std::string last = names.back();
  names.pop_back();
  return fmt::format("; {} {}{}{}", lead, fmt::join(names, ", "), names.empty() ? "" : " and ", last);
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
  if (cause.estimated > 0 && cause.estimated >= cause.excess / 10) {
    return fmt::format("{} of this is an estimate, for calls to that service which could not be followed.",
                       format_duration(cause.estimated));
  }
  if (cause.stretched > 0 && cause.stretched >= cause.excess / 10)
    return fmt::format("For {} of this, the host kept that code off the CPU.",
                       format_duration(cause.stretched));
  if (cause.backlog == 0 || cause.backlog < cause.excess / 10) return {};
  return fmt::format("{} of this is spent afterwards, queuing behind others that it held up.",
                     format_duration(cause.backlog));
}

}  // namespace longpole
