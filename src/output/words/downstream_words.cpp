#include "output/words/downstream_words.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "output/text/text_style.h"

namespace longpole {
namespace {

constexpr double kLeastShareTold = 0.005;

std::string matched_in_words(const DownstreamReport& report) {
  if (report.calls == 0)
    return "Downstream: this service made no HTTP or gRPC call that the recording shows.";
  std::vector<std::string> callees;
  for (const DownstreamReport::Callee& callee : report.callees) {
    if (callee.matched_calls == 0) continue;
    const std::string label = printable(callee.name.label);
    callees.push_back(callee.share > 0 ? fmt::format("{} in {}", percent(callee.share), label)
                                       : "and on into " + label);
  }
  std::ranges::stable_partition(callees, [](const std::string& each) { return !each.starts_with("and "); });
  std::string words = fmt::format("Downstream: {} of the waiting for calls was matched to a request",
                                  percent(report.matched_share));
  words += callees.empty() ? "." : fmt::format(": {}.", fmt::join(callees, ", "));
  if (report.doubtful_share >= kLeastShareTold)
    words += fmt::format(" {} is in doubt between requests.", percent(report.doubtful_share));
  if (report.unrecorded_share >= kLeastShareTold)
    words +=
        fmt::format(" {} fell while its callee was not being recorded.", percent(report.unrecorded_share));
  return words;
}

}  // namespace

std::string service_label(ServiceId service, const StackTable& stacks) {
  return printable(stacks.service(service).label);
}

const RuntimeTraits& runtime_in(ServiceId service, const StackTable& stacks, const RuntimeTraits& own) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a runtime's traits are static.
  return service == ServiceId::own ? own : *stacks.service(service).runtime;
}

std::string service_suffix(Chain chain, const StackTable& stacks) {
  const Chain leg = last_leg(chain);
  return leg.size() == chain.size() ? "" : " on " + service_label(leg.front().service, stacks);
}

Blame within_service(Blame blame) {
  blame.chain.erase(blame.chain.begin(), blame.chain.end() - std::ssize(last_leg(blame.chain)));
  blame.hops.clear();
  return blame;
}

std::vector<StackId> calling_frames(const Blame& blame) {
  std::vector<StackId> frames;
  frames.reserve(blame.hops.size());
  for (const Hop& hop : blame.hops) frames.push_back(hop.path.back());
  return frames;
}

bool is_lost_in_doubt(const Blame& blame, const DownstreamReport& report, const StackTable& stacks) {
  if (!Link{.wait_on = blame.wait_on}.calls_service() || blame.hold || blame.calls.are_many ||
      report.callees.empty())
    return false;
  const auto is_its = [&](const DownstreamReport::MissingCallee& missing) {
    const auto is_named = [&](StackId frame) { return enclosing_label(stacks, frame) == missing.function; };
    return missing.caller == blame.service() &&
           (is_named(blame.frame) || std::ranges::any_of(blame.via, is_named) ||
            std::ranges::any_of(blame.callers, is_named));
  };
  return blame.chain.back().is_hop() && blame.chain.back().role != Role::called
             ? true
             : std::ranges::none_of(report.missing, is_its);
}

std::string step_for_doubt(const Blame& blame, const StackTable& stacks) {
  const Link& last = blame.chain.back();
  const bool is_known = last.is_hop() && last.role != Role::called;
  return fmt::format(
      "Too few of those calls could be matched to a request. Run longpole latency on {} alone.",
      is_known ? service_label(last.service, stacks) + ", which they go to," : "the service that they go to");
}

std::vector<std::string> downstream_in_words(const DownstreamReport& report) {
  std::vector<std::string> missing;
  for (const DownstreamReport::MissingCallee& each : report.missing) {
    const DownstreamReport::Callee* caller = report.find(each.caller);
    const std::string from =
        short_function(each.function) + (caller == nullptr ? "" : " on " + printable(caller->name.label));
    missing.push_back(fmt::format("{} ({} of {} waiting)",
                                  each.call.empty() ? "the one that " + from + " calls"
                                                    : printable(each.call) + ", which " + from + " calls",
                                  percent(each.share), caller == nullptr ? "the" : "its"));
  }
  if (missing.empty()) return {matched_in_words(report)};
  return {matched_in_words(report), fmt::format("Missing {}: {}.", missing.size() == 1 ? "callee" : "callees",
                                                fmt::join(missing, "; "))};
}

}  // namespace longpole
