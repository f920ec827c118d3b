#include "output/words/chain_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "analysis/blame/blame.h"
#include "base/text.h"
#include "output/text/text_style.h"
#include "output/words/downstream_words.h"

namespace longpole {
namespace {

constexpr std::size_t kCallWidth = 200;

// The runtime's own word for a kind if it has one, and else the usual one.
std::string_view word_for(Kind kind, const RuntimeTraits& runtime,
                          std::string_view RuntimeTraits::KindWords::*own,
                          std::string_view KindTraits::*usual) {
  const auto words = std::ranges::find(runtime.kind_words, kind, &RuntimeTraits::KindWords::kind);
  return words == runtime.kind_words.end() || ((*words).*own).empty() ? traits_of(kind).*usual
                                                                      : (*words).*own;
}

// Whether a link that was waited for is only a library at work, such as a connection's reader.
bool is_library_work(const Link& link, const Link& waiter, const StackTable& stacks,
                     const RuntimeTraits& runtime) {
  const Owner owner = stacks.best_owner(link.stack);
  return owner <= Owner::standard_library ||
         (runtime.has_library_actors && waiter.kind == Kind::channel && link.kind == Kind::network &&
          owner < stacks.best_owner(waiter.stack));
}

std::string subject_of(const Link& link, const Link& waiter, const StackTable& stacks,
                       const RuntimeTraits& runtime) {
  // A library's own goroutine is best known by the job that it was started for.
  if (runtime.has_library_actors && link.stack != StackId::none &&
      is_library_work(link, waiter, stacks, runtime))
    return short_function(function_label(stacks, stacks.outermost_first(link.stack).front()));
  if (waiter.kind == Kind::sleep) return std::string(runtime.timed_out_waker);
  if (link.closes_cycle) return "in turn, its holder";
  if (waiter.waits_for_holder()) return link.is_presumed ? "the likely holder" : "the holder";
  if (link.is_presumed) return "the likely other end";
  const std::string_view waker = traits_of(waiter.wait_on).waker;
  return std::string(waker.empty() ? runtime.waker : waker);
}

std::string_view action_of(Chain chain, std::size_t index, const RuntimeTraits& runtime) {
  const Link& link = chain[index];
  const bool is_followed = index + 1 < chain.size() && chain[index + 1].role == Role::waited_for;
  if (link.kind == Kind::sleep && is_followed && chain[index + 1].stack != StackId::none)
    return "waits until it times out";
  return verb_for(link.kind, link.wait_on, runtime);
}

// Words for the frame to name, and for the user function that called it.
std::string whereabouts(const Link& link, StackId blamed, const StackTable& stacks) {
  if (link.stack == StackId::none) return {};
  const StackId frame = frame_to_show(link, blamed, stacks);
  std::string words = " in " + blamed_place(stacks, frame);

  StackId caller = stacks.caller(frame);
  while (caller != StackId::none && stacks.enclosing(caller) == stacks.enclosing(frame))
    caller = stacks.caller(caller);
  if (stacks.owner(caller) == Owner::user)
    words += ", from " + short_function(enclosing_label(stacks, caller));
  if (link.before != StackId::none && frame_to_blame(link.before, stacks) != frame) {
    words += ", some time before " + blamed_place(stacks, frame_to_blame(link.before, stacks));
  } else if (link.evidence == Evidence::next_event) {
    words += ", or just before it";
  }
  return words;
}

std::string culprit_in_words(const Link& link, Kind caused, StackId blamed, const StackTable& stacks,
                             const RuntimeTraits& runtime) {
  if (caused == Kind::throttled) return "the quota is spent" + whereabouts(link, blamed, stacks);
  if (link.kind != Kind::gc_pause) {
    return fmt::format("meanwhile {} are {}{}", runtime.cpus, link.kind == Kind::running ? "busy" : "blocked",
                       whereabouts(link, blamed, stacks));
  }
  const std::string_view reason = stacks.text(link.detail);
  return fmt::format("the pause{} is set off{}", reason.empty() ? "" : " (" + printable(reason) + ")",
                     link.stack == StackId::none ? " by the runtime" : whereabouts(link, blamed, stacks));
}

// For a call that goes to another service, though not into a request of its.
std::string hop_in_words(const Link& link, const StackTable& stacks) {
  const std::string callee = service_label(link.service, stacks);
  if (link.wait_on == WaitOn::transit)
    return fmt::format("the call is in transit to {}, or its answer from there", callee);
  return fmt::format(
      "the call goes to {}, but is not followed: its request there is in doubt or was not recorded", callee);
}

}  // namespace

std::string_view kind_in_words(Kind kind, const RuntimeTraits& runtime) {
  return word_for(kind, runtime, &RuntimeTraits::KindWords::noun, &KindTraits::noun);
}

std::string_view state_in_words(Kind kind, WaitOn wait_on, const RuntimeTraits& runtime) {
  const std::string_view noun = traits_of(wait_on).noun;
  return noun.empty() ? kind_in_words(kind, runtime) : noun;
}

std::string_view state_in_words(Chain chain, const StackTable& stacks, const RuntimeTraits& runtime) {
  return state_in_words(kind_of(chain), wait_on_of(chain, stacks),
                        runtime_in(last_leg(chain).front().service, stacks, runtime));
}

std::string_view verb_for(Kind kind, WaitOn wait_on, const RuntimeTraits& runtime) {
  const std::string_view verb = traits_of(wait_on).verb;
  return verb.empty() ? word_for(kind, runtime, &RuntimeTraits::KindWords::verb, &KindTraits::verb) : verb;
}

std::string call_in_words(const Link& link, const StackTable& stacks) {
  const bool has_rival = link.kind == Kind::preempted && link.detail != TextId::none;
  return link.has_call() || has_rival ? ": " + shorten(printable(stacks.text(link.detail)), kCallWidth) : "";
}

std::string blamed_place(const StackTable& stacks, StackId frame) {
  const std::string location = short_location(stacks, frame);
  return short_function(enclosing_label(stacks, frame)) + (location.empty() ? "" : " (" + location + ")");
}

std::string calls_in_words(double count, Nanos each, WaitOn wait_on) {
  return fmt::format("{} of {}", counted(std::llround(count), traits_of(wait_on).unit),
                     format_duration(each));
}

std::string headline(Kind kind, WaitOn wait_on, StackId blamed, const StackTable& stacks,
                     const RuntimeTraits& runtime) {
  std::string words(state_in_words(kind, wait_on, runtime));
  if (blamed == StackId::none) return words;
  return words.append(traits_of(kind).joint).append(short_function(enclosing_label(stacks, blamed)));
}

std::string headline(Chain chain, StackId blamed, const StackTable& stacks, const RuntimeTraits& runtime) {
  if (chain.back().wait_on == WaitOn::transit) {
    return fmt::format("transit between {}{} and {}", short_function(enclosing_label(stacks, blamed)),
                       service_suffix(chain, stacks), service_label(chain.back().service, stacks));
  }
  return headline(kind_of(chain), wait_on_of(chain, stacks), blamed, stacks,
                  runtime_in(last_leg(chain).front().service, stacks, runtime)) +
         service_suffix(chain, stacks);
}

std::vector<std::string> chain_in_words(Chain chain, StackId blamed, const StackTable& stacks,
                                        const RuntimeTraits& runtime, std::span<const StackId> callers) {
  std::vector<std::string> sentences;
  std::size_t depth = 0;
  for (std::size_t index = 0; index < chain.size(); ++index) {
    const Link& link = chain[index];
    const RuntimeTraits& own = runtime_in(link.service, stacks, runtime);
    if (link.role == Role::caused_by) {
      // Everyday work spends a quota too, and is not to blame for it.
      if (kind_of(chain) != Kind::throttled || blamed != StackId::none)
        sentences.push_back(culprit_in_words(link, kind_of(chain), blamed, stacks, own));
      continue;
    }
    if (link.is_hop() && link.role != Role::called) {
      sentences.push_back(hop_in_words(link, stacks));
      continue;
    }
    const bool is_waited_for = index > 0 && link.role != Role::called;
    std::string subject = is_waited_for ? subject_of(link, chain[index - 1], stacks, own) : "the request";
    if (link.role == Role::called) {
      const std::string endpoint = short_function(stacks.text(link.callee));
      subject = fmt::format("on {}, {}", service_label(link.service, stacks),
                            link.is_of_several ? "each " + endpoint + " that may have served it" : endpoint);
      depth += index > 0 ? 1 : 0;
    }
    const bool is_library = is_waited_for && is_library_work(link, chain[index - 1], stacks, own);
    const bool has_place = !traits_of(link.kind).strikes_by_chance() && !is_library;
    const StackId named = depth < callers.size() ? callers[depth] : blamed;
    sentences.push_back(fmt::format("{} {}{}{}", subject, action_of(chain, index, own),
                                    has_place ? whereabouts(link, named, stacks) : "",
                                    call_in_words(link, stacks)));
  }
  return sentences;
}

}  // namespace longpole
