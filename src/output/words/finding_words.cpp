#include "output/words/finding_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "analysis/blame/blame.h"
#include "analysis/latency/finding.h"
#include "analysis/ranking_thresholds.h"
#include "base/text.h"
#include "output/text/text_style.h"
#include "output/words/chain_words.h"
#include "output/words/verdict_words.h"

namespace longpole {
namespace {

constexpr std::size_t kEndpointsNamed = 3;
// With less of a typical request's time, no one function is where it goes.
constexpr double kLeastShareNamed = 0.15;

std::string endpoint_name(const EndpointLatency& endpoint) {
  return short_function(endpoint.name);
}

// "waits for a query: SELECT ...", or "reads or writes a file and syncs a file to disk".
std::string activity_in_words(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime) {
  std::string words(verb_for(blame.kind, blame.wait_on, runtime));
  if (blame.second_wait_on != WaitOn::unknown)
    words.append(" and ").append(traits_of(blame.second_wait_on).verb);
  if (blame.kind == Kind::running && blame.wait_on == WaitOn::unknown && !blame.is_guess()) {
    const StackId call = library_call_in(last_waited_for(blame.chain).stack, stacks);
    if (stacks.owner(call) != Owner::runtime) words += ", as in " + short_function(stacks.name(call));
  }
  if (blame.allocates && blame.kind != Kind::gc_assist)
    words += ", and allocates enough to set off garbage collections";
  return words + call_in_words(last_waited_for(blame.chain), stacks);
}

std::string_view held_thing(const Hold& hold) {
  return hold.wait_on == WaitOn::unknown ? "a lock" : traits_of(hold.wait_on).held;
}

std::string hold_clause(const Blame& blame, const Hold& hold, const StackTable& stacks,
                        const RuntimeTraits& runtime) {
  if (blame.doubt == Doubt::holder_unseen) {
    return fmt::format("{} waits for {}, whose holder the recording does not show",
                       blamed_place(stacks, blame.frame), held_thing(hold));
  }
  // The one that took a mutex may have left the slow work to a callee.
  const bool is_taken_above = std::ranges::any_of(
      blame.callers, [&](StackId each) { return stacks.enclosing(each) == stacks.enclosing(hold.taker); });
  const StackId taker = is_taken_above ? hold.taker : blame.frame;
  const std::string worker = is_taken_above ? blamed_place(stacks, blame.frame) : "it";
  return fmt::format("it waits for {} that {}{} holds while {} {}", held_thing(hold),
                     blamed_place(stacks, taker), hold.is_background ? ", in a background job," : "", worker,
                     activity_in_words(blame, stacks, runtime));
}

std::string culprit_clause(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime) {
  const std::string state = fmt::format("it {}", verb_for(blame.kind, blame.wait_on, runtime));
  if (blame.frame == StackId::none) return state + ", and no one function brings that about";
  const std::string culprit = blamed_place(stacks, blame.frame);
  if (blame.kind == Kind::gc_pause)
    return fmt::format("it stands still in a {} that {} sets off", kind_in_words(blame.kind, runtime),
                       culprit);
  const Link& hog = blame.chain.back();
  const StackId call = hog.kind == Kind::running || hog.wait_on == WaitOn::task
                           ? StackId::none
                           : library_call_in(hog.stack, stacks);
  return fmt::format("{} while {} takes up {}, and {}{}", state, culprit, runtime.cpus,
                     verb_for(hog.kind, hog.wait_on, runtime),
                     call == StackId::none ? "" : " in " + short_function(function_label(stacks, call)));
}

std::string_view doubt_in_words(Doubt doubt) {
  switch (doubt) {
    case Doubt::unsampled: return "; that function is a guess, since no sample shows where the time went";
    case Doubt::ambiguous_name: return "; the recording cannot tell which of those methods it is";
    case Doubt::lacks_caller: return "; the stacks are cut above that, so its caller is unknown";
    default: return "";
  }
}

std::string step_for(const Blame& blame, const StackTable& stacks) {
  constexpr std::string_view kLonger = "Record again for longer, as with --duration 1m, so that ";
  switch (blame.doubt) {
    case Doubt::unsampled: return fmt::format("{}CPU samples can name the code.", kLonger);
    case Doubt::ambiguous_name: return fmt::format("{}a stack shows which method it is.", kLonger);
    case Doubt::lacks_caller: return fmt::format("{}a shallower stack shows the caller.", kLonger);
    case Doubt::holder_unseen:
      return fmt::format("Look at the other code that takes it. {}the holder may be seen.", kLonger);
    case Doubt::none: break;
  }
  const std::string function = short_function(blame.function);
  if (blame.hold) {
    const WaitOnTraits& held = traits_of(std::max(blame.hold->wait_on, WaitOn::mutex));
    return std::string(held.next);
  }
  if (blame.calls.are_many &&
      (blame.wait_on == WaitOn::socket_read || !traits_of(blame.wait_on).call_type.empty())) {
    const std::string caller = blame.callers.empty() || stacks.is_closure(blame.callers.back())
                                   ? ""
                                   : " or in its caller " + blamed_place(stacks, blame.callers.back());
    return fmt::format("Make one call for all the items. The loop is in {}{}.", function, caller);
  }
  if (blame.kind == Kind::runnable && blame.frame != StackId::none) {
    return blame.chain.back().kind == Kind::running
               ? fmt::format("Make {} do less, or run fewer of it at once.", function)
               : fmt::format(
                     "Make {} await that call instead of blocking; more threads only hide it. Clients wait "
                     "longer than these figures, since a new connection queues unseen.",
                     function);
  }
  const std::string_view own = blame.allocates && blame.wait_on == WaitOn::unknown
                                   ? traits_of(Kind::gc_assist).next
                                   : traits_of(blame.wait_on).next;
  return std::string(own.empty() ? traits_of(blame.kind).next : own);
}

class FindingWriter {
 public:
  FindingWriter(const LatencyReport& report, const Provenance& source, const StackTable& stacks)
      : report_(report),
        runtime_(*source.runtime),
        stacks_(stacks),
        finding_(finding_of(report)),
        endpoint_(report.endpoints[finding_.endpoint]),
        blame_(blame_of(finding_, report)) {}

  [[nodiscard]] WordedFinding tail() const {
    const Cause& cause = endpoint_.causes.front();
    const Percentiles& ranked = endpoint_.baseline ? endpoint_.baseline->pooled : endpoint_.percentiles;
    std::string text =
        fmt::format("A slow request to {} (p99 {}) loses {} because {}", endpoint_name(endpoint_),
                    format_duration(ranked.p99), format_duration(cause.excess), clause());
    if (endpoint_.causes.size() > 1 && endpoint_.causes[1].share >= kShareOfARival * cause.share) {
      text += fmt::format("; it loses {} more to {}", format_duration(endpoint_.causes[1].excess),
                          blame_headline(endpoint_.causes[1].blame, stacks_, runtime_));
    }
    return {finding_, blame_, function(), text + others("the same cause hurts") + ".",
            step_for(*blame_, stacks_)};
  }

  [[nodiscard]] WordedFinding typical() const {
    const auto& speed = endpoint_.slower_speed;
    const bool has_two_speeds = speed && blame_ == &speed->blame;
    const Nanos whole = has_two_speeds ? speed->slower : endpoint_.percentiles.p50;
    std::string text =
        has_two_speeds
            ? fmt::format("{} of the requests to {} take {} and not {}, because {}", percent(speed->share),
                          subject(), format_duration(whole), format_duration(speed->faster), clause())
            : fmt::format("A typical request to {} takes {}", subject(), format_duration(whole));
    const double share =
        blame_ == nullptr || has_two_speeds ? 1 : endpoint_.share_of_typical(*leading_part(endpoint_));
    if (blame_ == nullptr)
      return {finding_, nullptr, "", text + ", and the recording cannot say why.",
              fmt::format("Trace the running service: longpole latency {}", runtime_.target)};
    if (share < kLeastShareNamed) {
      return {finding_, blame_, "", text + ", spread over many functions.", if_slow_at_times()};
    }
    if (!has_two_speeds) text += fmt::format(", and for {} of that {}", percent(share), clause());
    text += others("the same goes for") + ".";
    // No request needs to spend most of its time behind others.
    if (share >= 0.5 && (blame_->hold || traits_of(blame_->kind).strikes_by_chance()) && whole >= kHostNoise)
      return {finding_, blame_, function(), text, step_for(*blame_, stacks_)};
    return {finding_, blame_, function(), text,
            fmt::format("That is no fault if {} is normal here. If it is too slow: {} {}",
                        format_duration(whole), step_for(*blame_, stacks_), if_slow_at_times())};
  }

  [[nodiscard]] bool is_tail() const { return finding_.basis == LatencyFinding::Basis::tail; }

 private:
  [[nodiscard]] std::string_view function() const {
    const bool is_named = blame_->names_code() && stacks_.owner(blame_->frame) >= Owner::dependency;
    return is_named ? std::string_view(blame_->function) : "";
  }

  [[nodiscard]] std::string subject() const {
    return endpoint_name(endpoint_) + (report_.endpoints.size() > 1 ? ", the slowest endpoint," : "");
  }

  [[nodiscard]] std::string clause() const {
    std::string words = blame_clause(*blame_, stacks_, runtime_);
    if (const PoolPeak pool = report_.pool; blame_->wait_on == WaitOn::thread_pool && pool.threads > 0) {
      words += fmt::format("; up to {} waited for its {}", counted(pool.queued, "work item"),
                           counted(pool.threads, "thread"));
    }
    return words;
  }

  [[nodiscard]] std::string others(std::string_view lead) const {
    std::vector<std::string> names;
    for (const std::size_t index : finding_.also_hurt) {
      if (names.size() < kEndpointsNamed) names.push_back(endpoint_name(report_.endpoints[index]));
    }
    if (names.empty()) return {};
    if (const std::size_t more = finding_.also_hurt.size() - names.size(); more > 0)
      names.push_back(fmt::format("{} more", more));
    const std::string last = names.back();
    names.pop_back();
    return fmt::format("; {} {}{}{}", lead, fmt::join(names, ", "), names.empty() ? "" : " and ", last);
  }

  // Finding no tail and not being able to look for one are different answers.
  [[nodiscard]] std::string if_slow_at_times() const {
    const EndpointLatency& worst = *std::ranges::max_element(
        report_.endpoints, {}, [](const auto& each) { return each.percentiles.p99; });
    if (worst.verdict == Verdict::too_few_requests) {
      return fmt::format("To explain a p99, record {} requests or more to {}, as with --duration 1m.",
                         kEnoughRequests, endpoint_name(worst));
    }
    const auto milliseconds = 2 * worst.percentiles.p99 / kMillisecond + 1;
    return fmt::format("If it is slow only at times, catch that: longpole record {} --slower-than {}ms",
                       runtime_.target, milliseconds);
  }

  const LatencyReport& report_;
  const RuntimeTraits& runtime_;
  const StackTable& stacks_;
  LatencyFinding finding_;
  const EndpointLatency& endpoint_;
  const Blame* blame_;
};

}  // namespace

WordedFinding word_finding(const LatencyReport& report, const Provenance& source, const StackTable& stacks) {
  const FindingWriter writer(report, source, stacks);
  return writer.is_tail() ? writer.tail() : writer.typical();
}

std::string blame_clause(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime) {
  std::string words;
  if (traits_of(blame.kind).strikes_by_chance()) {
    words = culprit_clause(blame, stacks, runtime);
  } else if (blame.hold) {
    words = hold_clause(blame, *blame.hold, stacks, runtime);
  } else if (const CallCounts& calls = blame.calls; calls.are_many) {
    const std::string callee =
        blame.via.empty() ? "" : " to " + short_function(enclosing_label(stacks, blame.via.front()));
    words = fmt::format("it makes {}{} from {}{}{}", many_calls_in_words(blame), callee,
                        blamed_place(stacks, blame.frame), usual_calls_in_words(calls),
                        call_in_words(last_waited_for(blame.chain), stacks));
  } else {
    words = fmt::format("{} {}", blame.frame == StackId::none ? "it" : blamed_place(stacks, blame.frame),
                        activity_in_words(blame, stacks, runtime));
  }
  if (blame.is_slow_for_all) words += ", as it does for its other callers";
  return words.append(doubt_in_words(blame.doubt));
}

}  // namespace longpole
