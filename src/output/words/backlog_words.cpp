#include "output/words/backlog_words.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/blame/blame.h"
#include "analysis/latency/finding.h"
#include "base/text.h"
#include "output/text/text_style.h"
#include "output/words/cause_words.h"
#include "output/words/chain_words.h"
#include "output/words/verdict_words.h"

namespace longpole {
namespace {

// A second cause is named if it holds up this share of the stuck requests.
constexpr double kShareOfASecondStandstill = 0.15;

std::string age_in_words(const Unfinished& unfinished) {
  return fmt::format("{}for {}{}", unfinished.count == 1 ? "" : "the oldest ",
                     unfinished.began_earlier > 0 ? "at least " : "", format_duration(unfinished.oldest));
}

std::string rate_in_words(double per_second) {
  return per_second < 10 ? fmt::format("{:.1f}", per_second) : with_commas(std::llround(per_second));
}

// Where others hold the request up, its own place is told too.
std::string stuck_clause(const Blame& blame, std::string subject, const StackTable& stacks,
                         const RuntimeTraits& runtime) {
  if (!blame.hops.empty()) return blame_clause(blame, stacks, runtime);
  const Link& own = blame.chain.front();
  const StackId place = frame_to_blame(own.stack, stacks);
  const bool is_a_side =
      blame.is_deadlock() &&
      stacks.function(place) == stacks.function(frame_to_blame(blame.chain.back().stack, stacks));
  const bool is_elsewhere = blame.chain.size() > 1 && !is_a_side &&
                            stacks.owner(place) >= Owner::dependency &&
                            (blame.hold || !blame.waiter.empty() || blame.chain.back().is_presumed);
  if (is_elsewhere) subject = fmt::format("in {}, {}", blamed_place(stacks, place), subject);
  if (!is_elsewhere || (blame.hold && blame.doubt != Doubt::holder_unseen))
    return blame_clause(blame, stacks, runtime, subject);
  return fmt::format("{} {}, {}because {}", subject, verb_for(own.kind, own.wait_on, runtime),
                     blame.chain.back().is_presumed ? "probably " : "", blame_clause(blame, stacks, runtime));
}

std::string step_for_stuck(const Blame& blame, const StackTable& stacks) {
  constexpr std::string_view kMissedUnlock =
      "look for a path that takes that lock and returns without releasing it.";
  const std::string function = short_function(blame.function);
  if (blame.is_deadlock()) {
    return fmt::format(
        "Take those locks in one order everywhere, or release one before waiting again. A restart helps "
        "only until it recurs. If they hold nothing there, {}",
        kMissedUnlock);
  }
  if (blame.hold && blame.doubt == Doubt::holder_unseen) {
    return traits_of(blame.hold->wait_on).is_pool
               ? fmt::format("Look for a path that takes {} and never gives it back.",
                             traits_of(blame.hold->wait_on).held)
               : fmt::format("Nothing is seen to hold it, so {}", kMissedUnlock);
  }
  if (traits_of(blame.kind).strikes_by_chance() || !blame.names_code()) return step_for(blame, stacks);
  std::string step =
      fmt::format("Give the wait in {} a timeout, and find what should have ended it.", function);
  if (is_on_cpu(blame.kind)) {
    step = fmt::format("Look for a loop in {} that does not end.", function);
  } else if (blame.kind == Kind::network || blame.wait_on >= WaitOn::http_response) {
    step = fmt::format("Find out why the call in {} gets no answer, and give it a timeout.", function);
  }
  return blame.hold ? step + " " + step_for(blame, stacks) : step;
}

WordedFinding word_stuck(const LatencyFinding& finding, const LatencyReport& report,
                         const RuntimeTraits& runtime, const StackTable& stacks) {
  const EndpointLatency& endpoint = report.endpoints[finding.endpoint];
  const Unfinished& stuck = endpoint.unfinished.value();
  const Blame* blame = blame_of(finding, report);
  std::string text =
      fmt::format("{} to {} {} stuck, {}", counted(stuck.count, "request"), short_function(endpoint.name),
                  stuck.count == 1 ? "is" : "are", age_in_words(stuck));
  std::string next =
      fmt::format("Trace the running service to see where they wait: longpole latency {}", runtime.target);
  if (blame == nullptr) {
    text += ", and the recording cannot say where";
  } else {
    text += ": " + stuck_clause(*blame, stuck.count == 1 ? "it" : "each", stacks, runtime);
    next = step_for_stuck(*blame, stacks);
    const auto second = std::ranges::find_if(stuck.causes, [&](const Cause& each) {
      return each.share >= kShareOfASecondStandstill && !is_same_standstill(each.blame, *blame);
    });
    if (second != stuck.causes.end())
      text += fmt::format("; {} of their time goes instead to {}", percent(second->share),
                          blame_headline(second->blame, stacks, runtime));
  }
  return {finding, blame, "", text + others_in_words("the same holds up", finding, report) + ".", next};
}

WordedFinding word_overload(const LatencyFinding& finding, const LatencyReport& report,
                            const RuntimeTraits& runtime, const StackTable& stacks) {
  const Overload& overload = report.overload.value();
  const Blame* blame = blame_of(finding, report);
  const std::size_t others = finding.also_hurt.size();
  std::string text = fmt::format(
      "Requests to {}{} arrive faster than they finish: {} a second against {}, which left {} more open "
      "after {}",
      short_function(report.endpoints[finding.endpoint].name),
      others == 0 ? "" : " and " + counted(others, "other endpoint"),
      rate_in_words(overload.arrivals_per_second), rate_in_words(overload.finishes_per_second),
      with_commas(overload.growth), format_duration(overload.length));
  constexpr std::string_view kShed = "add capacity, or refuse what cannot be served in time.";
  if (blame == nullptr)
    return {finding, blame, "", text + ".", fmt::format("Find what limits it, then {}", kShed)};
  text += fmt::format("; a request is slow because {}.", blame_clause(*blame, stacks, runtime));
  if (!blame->names_code())
    return {finding, blame, "", text, fmt::format("{} Or {}", step_for(*blame, stacks), kShed)};
  const bool is_blocking = blame->kind == Kind::runnable && blame->chain.back().kind != Kind::running;
  return {
      finding, blame, "", text,
      is_blocking
          ? step_for(*blame, stacks)
          : fmt::format(
                "The capacity goes to {}{}: make that faster, {}", short_function(blame->function),
                blame->hold && !blame->via.empty() ? ", in " + blamed_place(stacks, blame->via.front()) : "",
                kShed)};
}

}  // namespace

WordedFinding word_backlog(const LatencyFinding& finding, const LatencyReport& report,
                           const RuntimeTraits& runtime, const StackTable& stacks) {
  return (finding.basis == LatencyFinding::Basis::overload ? word_overload : word_stuck)(finding, report,
                                                                                         runtime, stacks);
}

std::string unfinished_in_words(const Unfinished& unfinished) {
  return fmt::format("{} {}, {}{}", with_commas(unfinished.count), unfinished.is_queue ? "queued" : "stuck",
                     age_in_words(unfinished),
                     unfinished.began_earlier == 0 ? ""
                                                   : fmt::format("; {} began before the recording",
                                                                 with_commas(unfinished.began_earlier)));
}

}  // namespace longpole
