#include "output/words/cause_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "analysis/blame/blame.h"
#include "output/text/text_style.h"
#include "output/words/chain_words.h"
#include "output/words/downstream_words.h"
#include "output/words/verdict_words.h"

namespace longpole {
namespace {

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

bool has_named_caller(const Blame& blame, const StackTable& stacks) {
  return !blame.callers.empty() && !stacks.is_closure(blame.callers.back());
}

// Empty if the blamed function has no caller that could be named.
std::string caller_after(std::string_view lead, const Blame& blame, const StackTable& stacks) {
  return has_named_caller(blame, stacks) ? std::string(lead) + blamed_place(stacks, blame.callers.back())
                                         : "";
}

std::string_view held_thing(const Hold& hold) {
  return hold.wait_on == WaitOn::unknown ? "a lock" : traits_of(hold.wait_on).held;
}

std::string deadlock_clause(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime,
                            std::string_view subject) {
  const Link& own = blame.chain.back();
  const Link& other = blame.chain.end()[-2];
  const auto place = [&](const Link& side) {
    return blamed_place(stacks, frame_to_blame(side.stack, stacks));
  };
  const auto verb = [&](const Link& side) { return verb_for(side.kind, side.wait_on, runtime); };
  const std::string lead = fmt::format("{} {}, probably in a deadlock: ", subject, verb(blame.chain.front()));
  if (place(own) == place(other))
    return lead + fmt::format("{} waits for a lock while it holds one that it, or another call of it, needs",
                              place(own));
  if (own.waits_for_holder() && other.waits_for_holder())
    return lead +
           fmt::format("{} and {} each wait for a lock that the other holds", place(own), place(other));
  return lead + fmt::format("{} {} and {} {}, each held up by the other", place(own), verb(own), place(other),
                            verb(other));
}

std::string hold_clause(const Blame& blame, const Hold& hold, const StackTable& stacks,
                        const RuntimeTraits& runtime, std::string_view subject) {
  if (blame.is_deadlock()) return deadlock_clause(blame, stacks, runtime, subject);
  if (blame.doubt == Doubt::holder_unseen) {
    return fmt::format("{} waits for {}, whose holder the recording does not show",
                       blamed_place(stacks, blame.frame), held_thing(hold));
  }
  if (hold.is_presumed && hold.taker == StackId::none) {
    return fmt::format(
        "{} waits for {} that {} probably holds while {}{} {}", subject, held_thing(hold),
        hold.is_background ? "a background job" : "another request", blamed_place(stacks, blame.frame),
        has_named_caller(blame, stacks) ? caller_after(", called from ", blame, stacks) + "," : "",
        activity_in_words(blame, stacks, runtime));
  }
  // The one that took a mutex may have left the slow work to a callee.
  const bool is_taken_above = std::ranges::any_of(
      blame.callers, [&](StackId each) { return stacks.enclosing(each) == stacks.enclosing(hold.taker); });
  const StackId taker = is_taken_above ? hold.taker : blame.frame;
  const std::string worker = is_taken_above ? blamed_place(stacks, blame.frame) : "it";
  return fmt::format("{} waits for {} that {}{} {}holds while {} {}", subject, held_thing(hold),
                     blamed_place(stacks, taker), hold.is_background ? ", in a background job," : "",
                     hold.is_presumed ? "probably " : "", worker, activity_in_words(blame, stacks, runtime));
}

std::string culprit_clause(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime,
                           std::string_view subject) {
  const std::string state = fmt::format("{} {}", subject, verb_for(blame.kind, blame.wait_on, runtime));
  if (blame.rival != TextId::none) return fmt::format("{}: {}", state, printable(stacks.text(blame.rival)));
  if (is_stop(blame.kind))
    return blame.frame == StackId::none
               ? state
               : fmt::format("{}, which is spent by {}{}", state, blamed_place(stacks, blame.frame),
                             caller_after(", called from ", blame, stacks));
  if (blame.frame == StackId::none) return state + ", and no one function brings that about";
  const std::string culprit = blamed_place(stacks, blame.frame);
  if (blame.kind == Kind::gc_pause)
    return fmt::format("{} stands still in a {} that {} sets off", subject,
                       kind_in_words(blame.kind, runtime), culprit);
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

}  // namespace

std::string blame_clause(const Blame& blame, const StackTable& stacks, const RuntimeTraits& runtime,
                         std::string_view subject) {
  std::string words;
  for (const Hop& hop : blame.hops)
    words += fmt::format("{} calls {}, where ", blamed_place(stacks, hop.path.back()),
                         service_label(hop.service, stacks));
  if (!blame.hops.empty()) {
    return words + blame_clause(within_service(blame), stacks, runtime_in(blame.service(), stacks, runtime),
                                short_function(stacks.text(blame.hops.back().endpoint)));
  }
  if (blame.wait_on == WaitOn::transit) {
    return fmt::format(
        "the call from {} to {} is held up in transit, before that service takes it or after it answers",
        blamed_place(stacks, blame.frame), service_label(blame.chain.back().service, stacks));
  }
  if (traits_of(blame.kind).strikes_by_chance()) {
    words = culprit_clause(blame, stacks, runtime, subject);
  } else if (blame.hold) {
    words = hold_clause(blame, *blame.hold, stacks, runtime, subject);
  } else if (const CallCounts& calls = blame.calls; calls.are_many) {
    const std::string callee =
        blame.via.empty() ? "" : " to " + short_function(enclosing_label(stacks, blame.via.front()));
    words = fmt::format("{} makes {}{} from {}{}{}", subject, many_calls_in_words(blame), callee,
                        blamed_place(stacks, blame.frame), usual_calls_in_words(calls),
                        call_in_words(last_waited_for(blame.chain), stacks));
  } else {
    words = fmt::format(
        "{} {}", blame.frame == StackId::none ? std::string(subject) : blamed_place(stacks, blame.frame),
        activity_in_words(blame, stacks, runtime));
  }
  if (blame.is_slow_for_all) words += ", as it does for its other callers";
  return words.append(doubt_in_words(blame.doubt));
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
    const std::string caller = caller_after(" or in its caller ", blame, stacks);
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
  if (blame.allocates && blame.wait_on == WaitOn::unknown) {
    const std::string caller = caller_after(", or call it less often from ", blame, stacks);
    return fmt::format(
        "Make {} do less and reuse what it builds{}. longpole memory ranks the code that allocates.",
        function, caller);
  }
  const std::string_view own = traits_of(blame.wait_on).next;
  return std::string(own.empty() ? traits_of(blame.kind).next : own);
}

}  // namespace longpole
