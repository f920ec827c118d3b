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
    const std::string label = printable(callee.name.label);
    callees.push_back(callee.share > 0 ? fmt::format("{} in {}", percent(callee.share), label)
                                       : "and on into " + label);
  }
  std::ranges::stable_partition(callees, [](const std::string& each) { return !each.starts_with("and "); });
  std::string words = fmt::format("Downstream: {} of the waiting for calls was matched to a request",
                                  percent(report.matched_share));
  words += callees.empty() ? "." : fmt::format(": {}.", fmt::join(callees, ", "));
  if (report.doubtful_share >= kLeastShareTold)
    words += fmt::format(" {} is in doubt, and not followed.", percent(report.doubtful_share));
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
