#include "output/words/chain_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/blame/blame.h"
#include "base/text.h"
#include "output/text/text_style.h"
#include "output/words/dotnet_words.h"

namespace longpole {
namespace {

bool is_library_goroutine(const Link& link, const Link& waiter, const StackTable& stacks) {
  const Owner owner = stacks.best_owner(link.stack);
  return owner <= Owner::standard_library || (waiter.kind == Kind::channel && link.kind == Kind::network &&
                                              owner < stacks.best_owner(waiter.stack));
}

std::string subject_of(const Link& link, const Link& waiter, const StackTable& stacks) {
  // A library's own goroutine is best known by its job: a connection's reader, say.
  if (link.stack != StackId::none && is_library_goroutine(link, waiter, stacks)) {
    return short_function(function_label(stacks, stacks.outermost_first(link.stack).front()));
  }
  if (waiter.kind == Kind::sleep) return "the goroutine that it gave up on";
  if (const std::string_view waker = traits_of(waiter.wait_on).waker; !waker.empty())
    return std::string(waker);
  return waiter.waits_for_holder() ? "the holder" : "the goroutine that will wake it";
}

std::string_view action_of(Chain chain, std::size_t index) {
  const Link& link = chain[index];
  const bool is_followed = index + 1 < chain.size() && chain[index + 1].role == Role::waited_for;
  if (link.kind == Kind::sleep && is_followed && chain[index + 1].stack != StackId::none)
    return "waits until it times out";
  return link.wait_on == WaitOn::unknown ? traits_of(link.kind).verb : traits_of(link.wait_on).verb;
}

// The frame to name, and the user's function that called it.
std::string whereabouts(const Link& link, StackId blamed, const StackTable& stacks) {
  if (link.stack == StackId::none) return {};
  const StackId frame = frame_to_show(link, blamed, stacks);
  std::string words = " in " + place(stacks, frame);

  StackId caller = stacks.caller(frame);
  while (caller != StackId::none && stacks.function(caller) == stacks.function(frame))
    caller = stacks.caller(caller);
  if (stacks.owner(caller) == Owner::user) words += ", from " + short_function(stacks.name(caller));
  if (link.before != StackId::none && frame_to_blame(link.before, stacks) != frame) {
    words += ", some time before " + place(stacks, frame_to_blame(link.before, stacks));
  } else if (link.evidence == Evidence::next_event) {
    words += ", or just before it";
  }
  return words;
}

std::string culprit_in_words(const Link& link, StackId blamed, const StackTable& stacks, Runtime runtime) {
  if (link.kind != Kind::gc_pause) {
    return std::string(runtime == Runtime::go ? "meanwhile the CPUs are busy" : dotnet_hog_in_words(link)) +
           whereabouts(link, blamed, stacks);
  }
  const std::string_view reason = stacks.text(link.reason);
  return fmt::format("the pause{} is set off{}", reason.empty() ? "" : " (" + printable(reason) + ")",
                     link.stack == StackId::none ? " by the runtime" : whereabouts(link, blamed, stacks));
}

std::string with_function(std::string state, Kind kind, std::string_view function) {
  return state.append(traits_of(kind).joint).append(short_function(function));
}

}  // namespace

std::string_view kind_in_words(Kind kind, Runtime runtime) {
  if (runtime == Runtime::dotnet && kind == Kind::runnable) return "wait for a pool thread";
  if (runtime == Runtime::dotnet && kind == Kind::gc_pause) return "GC pause";
  return traits_of(kind).noun;
}

std::string state_in_words(Chain chain, Runtime runtime) {
  const Link& last = last_waited_for(chain);
  const std::string_view object = traits_of(last.wait_on).object;
  return object.empty() ? std::string(kind_in_words(last.kind, runtime)) : fmt::format("{} wait", object);
}

std::string headline(Chain chain, StackId blamed, const StackTable& stacks, Runtime runtime) {
  std::string state = state_in_words(chain, runtime);
  if (blamed == StackId::none) return state;
  return with_function(std::move(state), kind_of(chain), function_label(stacks, blamed));
}

std::vector<std::string> chain_in_words(Chain chain, StackId blamed, const StackTable& stacks,
                                        Runtime runtime) {
  std::vector<std::string> sentences;
  for (std::size_t index = 0; index < chain.size(); ++index) {
    const Link& link = chain[index];
    if (link.role == Role::caused_by) {
      sentences.push_back(culprit_in_words(link, blamed, stacks, runtime));
      continue;
    }
    const bool is_library =
        index > 0 && (runtime == Runtime::go ? is_library_goroutine(link, chain[index - 1], stacks)
                                             : stacks.best_owner(link.stack) <= Owner::standard_library);
    const bool has_place = !traits_of(link.kind).strikes_by_chance() && !is_library;
    const std::string state =
        runtime == Runtime::dotnet
            ? dotnet_link_in_words(chain, index)
            : fmt::format("{} {}", index == 0 ? "the request" : subject_of(link, chain[index - 1], stacks),
                          action_of(chain, index));
    sentences.push_back(state + (has_place ? whereabouts(link, blamed, stacks) : ""));
  }
  return sentences;
}

}  // namespace longpole
