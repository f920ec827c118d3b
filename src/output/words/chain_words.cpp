#include "output/words/chain_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "model/sync_object.h"
#include "output/text/text_style.h"
#include "output/words/dotnet_words.h"

namespace longpole {
namespace {

bool passes_through(const StackTable& stacks, StackId stack, std::string_view part) {
  for (; stack != StackId::none; stack = stacks.caller(stack)) {
    if (stacks.owner(stack) == Owner::user) break;
    if (contains(stacks.name(stack), part)) return true;
  }
  return false;
}

bool waits_for_group(const Link& link, const StackTable& stacks) {
  return link.kind == Kind::lock && sync_object_of(link.stack, stacks) == SyncObject::wait_group;
}

bool waits_for_signal(const Link& link, const StackTable& stacks) {
  return link.kind == Kind::lock && sync_object_of(link.stack, stacks) == SyncObject::condition;
}

bool waits_for_database(const Link& link, const StackTable& stacks) {
  return link.kind == Kind::channel && passes_through(stacks, link.stack, "database/sql.(*DB).conn");
}

bool is_library_goroutine(const Link& link, const Link& waiter, const StackTable& stacks) {
  const Owner owner = stacks.owner(stacks.blamed_frame(link.stack));
  return owner <= Owner::standard_library || (waiter.kind == Kind::channel && link.kind == Kind::network &&
                                              owner < stacks.owner(stacks.blamed_frame(waiter.stack)));
}

std::string subject_of(const Link& link, const Link& waiter, const StackTable& stacks) {
  // A library's own goroutine is best known by its job: a connection's reader, say.
  if (link.stack != StackId::none && is_library_goroutine(link, waiter, stacks)) {
    return short_function(function_label(stacks, stacks.outermost_first(link.stack).front()));
  }
  if (waiter.kind == Kind::sleep) return "the goroutine that it gave up on";
  if (waits_for_group(waiter, stacks)) return "the last to finish";
  const bool is_held =
      (waiter.kind == Kind::lock && !waits_for_signal(waiter, stacks)) || waits_for_database(waiter, stacks);
  return is_held ? "the holder" : "the goroutine that will wake it";
}

std::string_view action_of(Chain chain, std::size_t index, const StackTable& stacks) {
  const Link& link = chain[index];
  const bool is_followed = index + 1 < chain.size() && chain[index + 1].role == Role::waited_for;
  if (link.kind == Kind::sleep && is_followed && chain[index + 1].stack != StackId::none)
    return "waits until it times out";
  if (link.kind == Kind::channel && passes_through(stacks, link.stack, "grpc.invoke"))
    return "waits for a gRPC reply";
  if (waits_for_group(link, stacks)) return "waits for a WaitGroup";
  if (waits_for_signal(link, stacks)) return "waits for a signal";
  if (waits_for_database(link, stacks)) return "waits for a database connection";
  if (link.kind == Kind::channel && passes_through(stacks, link.stack, "(*Transport).getConn")) {
    return "waits for an HTTP connection";
  }
  if (link.kind == Kind::channel && passes_through(stacks, link.stack, "oundTrip"))
    return "waits for an HTTP response";
  constexpr std::array kActions{"computes",
                                "is ready, but waits for a CPU",
                                "is in a system call",
                                "waits for the network",
                                "waits for a timer",
                                "waits for a lock",
                                "waits on a channel",
                                "is paused with all others",
                                "is made to help the garbage collector",
                                "waits for something not recorded"};
  return kActions.at(index_of(link.kind));
}

// The frame to name, and the user's function that called it.
std::string whereabouts(const Link& link, StackId blamed, const StackTable& stacks) {
  if (link.stack == StackId::none) return {};
  const StackId innermost = stacks.blamed_frame(link.stack);
  const bool holds_blamed = std::ranges::count(stacks.outermost_first(link.stack), blamed) > 0;
  const StackId frame = holds_blamed ? blamed : innermost;
  std::string words = " in " + place(stacks, frame);

  StackId caller = stacks.caller(frame);
  while (caller != StackId::none && stacks.function(caller) == stacks.function(frame))
    caller = stacks.caller(caller);
  if (stacks.owner(caller) == Owner::user) words += ", from " + short_function(stacks.name(caller));
  if (link.before != StackId::none && stacks.blamed_frame(link.before) != frame) {
    words += ", some time before " + place(stacks, stacks.blamed_frame(link.before));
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
  const char* joint = " in ";
  if (kind == Kind::runnable) joint = " taken by ";
  if (kind == Kind::gc_pause) joint = " set off by ";
  return state.append(joint).append(short_function(function));
}

}  // namespace

std::string_view kind_in_words(Kind kind, Runtime runtime) {
  if (runtime == Runtime::dotnet && kind == Kind::runnable) return "wait for a pool thread";
  if (runtime == Runtime::dotnet && kind == Kind::gc_pause) return "GC pause";
  constexpr std::array kWords{"CPU work",   "wait for a CPU",  "system call",  "network wait",
                              "timer wait", "lock wait",       "channel wait", "stop-the-world pause",
                              "GC assist",  "unexplained wait"};
  return kWords.at(index_of(kind));
}

std::string state_in_words(Chain chain, const StackTable& stacks, Runtime runtime) {
  const Kind kind = kind_of(chain);
  if (kind != Kind::lock) return std::string(kind_in_words(kind, runtime));
  return fmt::format("{} wait", name_of(sync_object_of(chain.back().stack, stacks)));
}

std::string headline(Chain chain, StackId blamed, const StackTable& stacks, Runtime runtime) {
  std::string state = state_in_words(chain, stacks, runtime);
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
        index > 0 &&
        (runtime == Runtime::go ? is_library_goroutine(link, chain[index - 1], stacks)
                                : stacks.owner(stacks.blamed_frame(link.stack)) <= Owner::standard_library);
    const bool has_place = link.kind != Kind::runnable && link.kind != Kind::gc_pause && !is_library;
    const std::string state =
        runtime == Runtime::dotnet
            ? dotnet_link_in_words(chain, index, stacks)
            : fmt::format("{} {}", index == 0 ? "the request" : subject_of(link, chain[index - 1], stacks),
                          action_of(chain, index, stacks));
    sentences.push_back(state + (has_place ? whereabouts(link, blamed, stacks) : ""));
  }
  return sentences;
}

}  // namespace longpole
