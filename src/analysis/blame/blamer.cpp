#include "analysis/blame/blamer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "analysis/ranking_thresholds.h"
#include "base/hash.h"
#include "model/name_hints.h"

namespace longpole {
namespace {

// A retry loop may sleep through a function of its own, and that through another.
constexpr std::size_t kFramesOfABackoff = 3;

FunctionSet find_helpers(const StackTable& stacks) {
  FunctionSet helpers;
  FunctionSet seen;
  std::vector<FunctionId> first_caller(stacks.function_count());
  for (std::size_t index = 1; index < stacks.stack_count(); ++index) {
    const auto stack = id_at<StackId>(index);
    if (stacks.owner(stack) != Owner::user || stacks.is_closure(stack) || stacks.is_dispatch(stack)) continue;
    if (seen.insert(stacks.function(stack)).second && is_named_as_plumbing(stacks.name(stack)))
      helpers.insert(stacks.function(stack));
    const StackId caller = frame_to_blame(stacks.caller(stack), stacks);
    if (stacks.owner(caller) != Owner::user || stacks.enclosing(caller) == stacks.enclosing(stack)) continue;
    FunctionId& first = first_caller[index_of(stacks.function(stack))];
    if (first == FunctionId::none) first = stacks.function(caller);
    if (first != stacks.function(caller)) helpers.insert(stacks.function(stack));
  }
  return helpers;
}

// For a closure, the index of the function that holds it, if that is on the path.
std::size_t holder_of(std::span<const StackId> frames, std::size_t index, const StackTable& stacks) {
  for (std::size_t outer = index; stacks.is_closure(frames[index]) && outer-- > 0;) {
    if (is_within(frames[index], frames[outer], stacks)) return holder_of(frames, outer, stacks);
  }
  return index;
}

}  // namespace

Blamer::Blamer(const StackTable& stacks, CallContexts contexts)
    : stacks_(stacks),
      contexts_(std::move(contexts)),
      helpers_(find_helpers(stacks)),
      chains_(stacks, unheeded_) {}

// Only the caller that fails reaches a backoff, so the backoff does not look shared, though its loop is.
std::size_t Blamer::skip_backoff(std::span<const StackId> frames, double time) const {
  for (std::size_t depth = frames.size(); depth > 1 && frames.size() - depth < kFramesOfABackoff; --depth) {
    if (is_helper(frames[depth - 1]) || !contexts_.other_callers(frames.first(depth), time).empty())
      return depth - 1;
  }
  return frames.size() - 1;
}

Blamer::Choice Blamer::choose(std::span<const StackId> frames, ChainUse use, WaitOn wait_on) const {
  if (stacks_.owner(frames.back()) != Owner::user) return {frames.size() - 1};
  std::size_t index = wait_on == WaitOn::retry_backoff ? skip_backoff(frames, use.time) : frames.size() - 1;
  // Whether the path takes longer in a helper than most of that helper's other callers do.
  bool stands_out = false;
  for (bool has_left_helper = false; (index = holder_of(frames, index, stacks_)) > 0;
       has_left_helper = true) {
    bool is_shared = is_helper(frames[index]);
    bool is_slow_for_others = false;
    std::size_t joins_at = 0;  // Where the nearest caller that is not slow joins the path.
    int spared = 0;
    int faster = 0;
    int alike = 0;
    // What stands out is slow for its other callers too if they take as long, however short that is.
    const bool is_alike_slow = stands_out && !is_named_as_plumbing(stacks_.name(frames[index]));
    for (const CallContexts::OtherCaller& other :
         contexts_.other_callers(frames.first(index + 1), use.time)) {
      is_shared |= other.joins_at == index;
      const bool is_slow_too = other.is_slow_too || (other.is_alike && is_alike_slow);
      is_slow_for_others |= is_slow_too;
      if (is_slow_too || !other.is_not_slow) continue;
      joins_at = std::max(joins_at, other.joins_at);
      ++spared;
      ++(other.is_alike ? alike : faster);
    }
    stands_out |= faster > alike;
    // Two handlers that share a service do not make helpers of all the functions that the service calls. And
    // of a handler's loop, the call that it repeats says more than the handler does.
    if (has_left_helper && joins_at == 1 && spared == 1 && (!is_shared || use.calls >= kManyCalls))
      return {index};
    if (joins_at == 0 && (!is_shared || is_slow_for_others)) return {index, is_slow_for_others && is_shared};
    index = (joins_at == 0 ? index : joins_at) - 1;
  }
  return {};
}

std::optional<std::size_t> Blamer::find_taker(Chain chain, const CallPath& path) const {
  const std::vector<StackId> release = stacks_.outermost_first(last_waited_for(chain).release);
  for (std::size_t index = path.frames.size(); index-- > 0;) {
    const auto is_taker = [&](StackId frame) {
      return is_within(frame, path.frames[index], stacks_) || is_within(path.frames[index], frame, stacks_);
    };
    if (std::ranges::any_of(release, is_taker)) return index;
  }
  return std::nullopt;
}

// A shared function that takes a connection for its caller, or for a callback, is no more to blame than any
// other helper.
std::size_t Blamer::blamable_depth(Chain chain, const CallPath& path) const {
  const Link* wait = wait_for_holder_in(chain, stacks_);
  const std::optional<std::size_t> taker =
      wait != nullptr && traits_of(wait->wait_on).is_pool ? find_taker(chain, path) : std::nullopt;
  return taker && !is_helper(path.frames[*taker]) ? *taker + 1 : path.frames.size();
}

StackId Blamer::frame_to_blame(Chain chain, ChainUse use) const {
  if ((kind_of(chain) == Kind::runnable || is_stop(kind_of(chain))) && chain.back().role != Role::caused_by)
    return StackId::none;
  if (kind_of(chain) == Kind::throttled && !is_one_job(call_path_of(chain, stacks_))) return StackId::none;
  // Times within a factor of two of each other share an answer.
  const auto magnitude = static_cast<std::uint32_t>(std::bit_width(static_cast<std::uint64_t>(use.time) / 2));
  const std::uint32_t size = 2 * magnitude + (use.calls >= kManyCalls ? 1 : 0);
  const auto [known, is_new] =
      blamed_.try_emplace(pack(static_cast<std::uint32_t>(chains_.intern(chain)), size));
  if (!is_new) return known->second;
  const CallPath path = call_path_of(chain, stacks_);
  const Choice choice =
      choose(std::span(path.frames).first(blamable_depth(chain, path)),
             {static_cast<double>(std::uint64_t{1} << magnitude), use.calls}, wait_on_of(chain, stacks_));
  return known->second = frame_for(path.frames, choice.index, stacks_);
}

// Sixty short calls from one place are judged by their sum.
std::vector<StackId> Blamer::frames_to_blame(const Path& path) const {
  boost::unordered_flat_map<StackId, ChainUse> use_at;
  std::vector<StackId> frames;  // Each segment's site, until its blame is known.
  frames.reserve(path.segments.size());
  for (const Segment& segment : path.segments) {
    frames.push_back(longpole::frame_to_blame(site_of(path.chain(segment), stacks_).stack, stacks_));
    use_at[frames.back()] += {static_cast<double>(segment.duration()), static_cast<double>(segment.calls)};
  }
  for (std::size_t index = 0; index < frames.size(); ++index)
    frames[index] = frame_to_blame(path.chain(path.segments[index]), use_at[frames[index]]);
  return frames;
}

std::vector<std::vector<StackId>> Blamer::frames_by_leg(const Path& path) const {
  std::vector<std::vector<StackId>> legs;
  if (std::ranges::none_of(path.links, &Link::is_hop)) return legs;
  for (std::size_t depth = 0;; ++depth) {
    Path own{.links = path.links};
    std::vector<std::size_t> indexes;
    for (const Segment& segment : path.segments) {
      const Chain leg = leg_at(path.chain(segment), depth);
      if (leg.empty()) continue;
      indexes.push_back(&segment - path.segments.data());
      own.segments.push_back({segment.start, segment.end,
                              static_cast<std::uint32_t>(leg.data() - path.links.data()),
                              static_cast<std::uint32_t>(first_leg(leg).size()), 0,
                              leg_at(path.chain(segment), depth + 1).empty() ? segment.calls : 0});
    }
    if (indexes.empty()) return legs;
    const std::vector<StackId> frames = frames_to_blame(own);
    legs.emplace_back(path.segments.size());
    for (std::size_t index = 0; index < indexes.size(); ++index) legs.back()[indexes[index]] = frames[index];
  }
}

bool Blamer::is_background(const CallPath& path) const {
  return !path.has_handler && !path.may_be_cut && stacks_.owner(path.frames.front()) == Owner::user &&
         !contexts_.serves_requests(path.frames.front());
}

bool Blamer::is_one_job(const CallPath& path) const {
  return is_background(path) || (stacks_.owner(path.frames.back()) == Owner::user &&
                                 contexts_.usual_time(path.frames) >= static_cast<double>(kLeastCostlyPart));
}

StackId frame_for(std::span<const StackId> frames, std::size_t index, const StackTable& stacks) {
  return *std::ranges::find(frames.rbegin(), frames.rend(), stacks.enclosing(frames[index]),
                            [&](StackId each) { return stacks.enclosing(each); });
}

}  // namespace longpole
