#include "analysis/blame/byte_blamer.h"

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/blame/blame.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/name_hints.h"

namespace longpole {
namespace {

// A helper is the answer itself unless one caller has this share of its bytes. One that is not named as a
// helper also needs that caller to have this many times an even share.
constexpr double kShareThatStandsOut = 0.4;
constexpr double kTimesAnEvenShare = 1.3;
// Before Go 1.23, a heap profile keeps this many frames.
constexpr std::size_t kFewestFramesKept = 32;
constexpr std::size_t kMostFramesToHandler = 4;
constexpr int kMostInlinedCalls = 3;

// The nearest frame outside `frame` that is in another function of the user's.
StackId user_caller_of(StackId frame, const StackTable& stacks) {
  StackId caller = frame;
  while (stacks.owner(caller) == Owner::user && stacks.enclosing(caller) == stacks.enclosing(frame))
    caller = frame_to_blame(stacks.caller(caller), stacks);
  return stacks.owner(caller) == Owner::user ? caller : StackId::none;
}

// The same for every stack in the table, by id. A frame takes its caller's answer if that is in the same
// function, so deep recursion is not climbed once for each of its frames.
std::vector<StackId> user_callers_in(const StackTable& stacks) {
  std::vector<StackId> callers(stacks.stack_count());
  for (std::size_t index = 1; index < callers.size(); ++index) {
    const auto frame = id_at<StackId>(index);
    const StackId next = frame_to_blame(stacks.caller(frame), stacks);
    if (stacks.owner(frame) != Owner::user || stacks.owner(next) != Owner::user) continue;
    callers[index] = stacks.enclosing(next) == stacks.enclosing(frame) ? callers[index_of(next)] : next;
  }
  return callers;
}

// For a stack with no code of the user's under `dispatch`. A method that a framework generated has no name
// that anyone can look up, so what it called says more.
StackId library_frame_in(StackId stack, StackId dispatch, const StackTable& stacks) {
  StackId best = stack;
  for (StackId frame = stack; frame != dispatch; frame = stacks.caller(frame)) {
    if (stacks.owner(frame) > stacks.owner(best) && !is_named_as_generated(stacks.name(frame))) best = frame;
  }
  return best;
}

// Where each function was last put in a list of frames, which may have been cut short since.
using PlacesOfCalls = boost::unordered_flat_map<FunctionId, std::size_t>;

// A function that calls itself stands once, as its innermost frame.
void add_call(StackId frame, const StackTable& stacks, PlacesOfCalls& places, std::vector<StackId>& frames) {
  std::size_t& place = places[stacks.function(frame)];
  if (place < frames.size() && stacks.function(frames[place]) == stacks.function(frame)) frames.resize(place);
  place = frames.size();
  frames.push_back(frame);
}

}  // namespace

UserCalls user_calls_in(StackId stack, const StackTable& stacks, const RuntimeTraits& runtime) {
  using enum UserCalls::Entry;
  const std::vector<StackId> all = stacks.outermost_first(stack);
  UserCalls calls;
  UserCalls::Entry next_entry = runtime.job_callers.empty() && all.size() < kFewestFramesKept ? job : unknown;
  std::size_t frames_since_dispatch = 0;
  PlacesOfCalls places(all.size());
  for (const StackId frame : all) {
    if (stacks.owner(frame) != Owner::user) {
      ++frames_since_dispatch;
      if (starts_with_any(stacks.name(frame), runtime.handler_callers)) {
        // What came before is middleware, even if the handler has no frame of the user's.
        calls = {.dispatch = frame};
        next_entry = handler;
        frames_since_dispatch = 0;
      }
      if (calls.frames.empty() && starts_with_any(stacks.name(frame), runtime.job_callers)) next_entry = job;
      continue;
    }
    if (calls.frames.empty() && stacks.name(frame).ends_with(".ExecuteAsync") && next_entry == unknown)
      next_entry = job;
    // Further from the dispatch, it is a filter, or a constructor that the container calls.
    if (next_entry == handler && frames_since_dispatch > kMostFramesToHandler) next_entry = unknown;
    const bool was_middleware = calls.entry == handler && calls.frames.size() == 1 &&
                                is_named_as_middleware(stacks.name(calls.frames.front()));
    if (was_middleware) next_entry = handler;
    if (next_entry != unknown) calls = {.entry = std::exchange(next_entry, unknown)};
    add_call(frame, stacks, places, calls.frames);
  }
  return calls;
}

std::uint64_t call_site_of(StackId stack, const StackTable& stacks) {
  const StackId frame = frame_to_blame(stack, stacks);
  return pack(static_cast<std::uint32_t>(stacks.function(frame)),
              static_cast<std::uint32_t>(stacks.function(user_caller_of(frame, stacks))));
}

ByteBlamer::ByteBlamer(const StackTable& stacks, const RuntimeTraits& runtime)
    : stacks_(stacks), runtime_(runtime) {
  const std::vector<StackId> user_callers = user_callers_in(stacks);
  const auto for_each_call = [&](auto visit) {
    for (std::size_t index = 1; index < stacks.stack_count(); ++index) {
      const auto frame = id_at<StackId>(index);
      if (user_callers[index] != StackId::none && !stacks.is_closure(frame))
        visit(stacks.function(frame), user_callers[index]);
    }
  };
  // Once a caller is inlined into its own caller, one call looks like two. So what is further out on one of
  // a function's stacks is not another caller of it, unless it is known to call it from another line.
  std::map<std::pair<FunctionId, FunctionId>, std::set<std::uint32_t>> lines_further_out;
  if (runtime.loses_inlined_frames) {
    for_each_call([&](FunctionId function, StackId caller) {
      for (int step = 0; step < kMostInlinedCalls && caller != StackId::none; ++step) {
        caller = user_callers[index_of(caller)];
        if (caller != StackId::none)
          lines_further_out[{function, stacks.function(caller)}].insert(stacks.frame(caller).line);
      }
    });
  }
  for_each_call([&](FunctionId function, StackId frame) {
    const FunctionId caller = stacks.function(frame);
    if (const auto lines = lines_further_out.find({function, caller});
        lines != lines_further_out.end() && (stacks.frame(frame).line == 0 || lines->second.contains(0) ||
                                             lines->second.contains(stacks.frame(frame).line)))
      return;
    auto& known = callers_[function];
    if (known.size() < kManyCallers && std::ranges::count(known, caller) == 0) known.push_back(caller);
  });
}

void ByteBlamer::weigh(StackId stack, double weight) {
  const std::vector<StackId> frames = user_calls_in(stack, stacks_, runtime_).frames;
  for (std::size_t index = 1; index < frames.size(); ++index)
    weight_by_caller_[stacks_.function(frames[index])][stacks_.enclosing(frames[index - 1])] += weight;
}

// Two handlers that share a service do not make a helper of it, so above the innermost frame it takes more.
bool ByteBlamer::passes_blame_on(StackId frame, bool is_innermost) const {
  const auto callers = callers_.find(stacks_.function(frame));
  const std::size_t count = callers == callers_.end() ? 0 : callers->second.size();
  // Where frames are lost, a lone caller may be far from the real one, and the helper says more than it.
  const bool has_sure_caller = count >= 2 || !runtime_.loses_inlined_frames;
  const bool is_named = is_named_as_plumbing(stacks_.name(frame)) ||
                        (has_sure_caller && is_named_as_byte_helper(stacks_.name(frame)));
  if (count < (is_innermost ? 2 : kManyCallers) && !is_named) return false;
  const auto weights = weight_by_caller_.find(stacks_.function(frame));
  if (weights == weight_by_caller_.end()) return true;
  double all = 0;
  double most = 0;
  for (const auto& [caller, weight] : weights->second) {
    all += weight;
    most = std::max(most, weight);
  }
  const auto weighed = static_cast<double>(std::max<std::size_t>(weights->second.size(), 2));
  return most >= std::max(kShareThatStandsOut, is_named ? 0 : kTimesAnEvenShare / weighed) * all;
}

StackId ByteBlamer::frame_to_blame(StackId stack) const {
  const auto [frames, entry, dispatch] = user_calls_in(stack, stacks_, runtime_);
  if (frames.empty()) return library_frame_in(stack, dispatch, stacks_);
  std::size_t index = frames.size() - 1;
  while (index > 0 && passes_blame_on(frames[index], index + 1 == frames.size())) --index;
  // The compiler inlines a closure at some times and not at others, which would give one caller two rows.
  const bool is_callers_closure = index > 0 && index + 1 < frames.size() &&
                                  stacks_.enclosing(frames[index]) == stacks_.enclosing(frames[index - 1]);
  return frames[is_callers_closure ? index - 1 : index];
}

}  // namespace longpole
