#include "runtimes/dotnet/awaits/async_stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "runtimes/dotnet/symbols/demangle.h"

namespace longpole::dotnet {
namespace {

// Later awaits of one call are the turns of a loop, and all alike.
constexpr std::uint32_t kMostOrdinals = 16;
constexpr std::size_t kMostNamesShown = 3;

std::uint64_t mixed(std::uint64_t hash, std::uint64_t first, std::uint64_t second) {
  return scramble(scramble(hash ^ first) ^ second);
}

}  // namespace

const std::vector<Frame>& AsyncStacks::candidates(TaskName name) {
  std::vector<Frame>& known = candidates_[name];
  if (known.empty() && name != TaskName::none) known = namer_.async_methods(log_.method_of(name));
  return known;
}

Nanos AsyncStacks::length_of(const Await& await) const {
  const Step* begin = history_.steps.find(await.begin);
  const Step* end = history_.steps.find(await.end);
  return begin == nullptr || end == nullptr ? kForever : end->time - begin->time;
}

std::uint64_t AsyncStacks::place_of(AsyncCallId id, int depth) {
  const AsyncCall* call = log_.calls.find(id);
  if (call == nullptr) return 0;
  if (call->name == TaskName::none) return scramble(call->task);
  if (const std::uint64_t known = placed_[id].place; known != 0) return known;
  const Await* await = depth == kMostAwaiters ? nullptr : log_.awaits.find(call->awaited_by);
  const AsyncCall* caller = await == nullptr ? nullptr : log_.calls.find(await->call);
  const std::uint64_t place = caller == nullptr || caller->name == TaskName::none
                                  ? mixed(endpoint_of_(call->activity), 0, index_of(call->name))
                                  : mixed(place_of(await->call, depth + 1),
                                          std::min(await->ordinal, kMostOrdinals), index_of(call->name));
  return placed_[id].place = place;
}

// A run that takes a rare branch mostly awaits more often than the others, so that count is part of the site.
std::uint64_t AsyncStacks::site_of(const Await& await) {
  const AsyncCall* call = log_.calls.find(await.call);
  const std::uint32_t awaits = call == nullptr ? 0 : std::min(call->awaits, kMostOrdinals);
  return mixed(place_of(await.call), pack(std::min(await.ordinal, kMostOrdinals), awaits),
               index_of(await.awaited));
}

// The frame of the method that awaits, in the await's real stack. None if it has no such stack.
StackId AsyncStacks::own_frame_in(const Await& await) {
  const AsyncCall* call = log_.calls.find(await.call);
  StackId own = call == nullptr ? StackId::none : await.sighted;
  while (own != StackId::none && !namer_.is_async(stacks_.function(own))) own = stacks_.caller(own);
  if (own == StackId::none || call->name == TaskName::none) return own;
  return std::ranges::count(candidates(call->name), stacks_.function(own), &Frame::function) > 0
             ? own
             : StackId::none;
}

// The frames between a method's own and its async caller's that matter to an answer, as a stack of their own.
StackId AsyncStacks::plain_callers_of(StackId own) {
  std::vector<Frame> frames;
  bool has_dispatcher = false;
  bool has_passed_stub = false;  // An async method is started by a stub of the same name.
  for (StackId at = stacks_.caller(own); at != StackId::none; at = stacks_.caller(at)) {
    if (stacks_.function(at) == stacks_.function(own) && !std::exchange(has_passed_stub, true)) continue;
    if (namer_.is_async(stacks_.function(at))) break;
    // One dispatcher is enough to show that the callers beyond it are middleware.
    const bool is_first_dispatcher =
        history_.traits.of(at).dispatcher == at && !std::exchange(has_dispatcher, true);
    if (stacks_.owner(at) == Owner::user || is_first_dispatcher) frames.push_back(stacks_.frame(at));
  }
  StackId callers = StackId::none;
  for (const Frame& frame : std::views::reverse(frames)) callers = under(callers, frame);
  return callers;
}

void AsyncStacks::learn() {
  placed_.clear();
  candidates_.clear();
  for (const Await& await : log_.awaits.all()) {
    if (await.begin <= learned_until_) continue;
    learned_until_ = await.begin;
    learn_from(await);
  }
}

void AsyncStacks::learn_from(const Await& await) {
  const Step* end = history_.steps.find(await.end);
  if (end != nullptr && history_.is_ended_by_release(*end) && semaphore_sites_.size() < Sightings::kMaxPlaces)
    semaphore_sites_.insert(site_of(await));

  const StackId own = own_frame_in(await);
  if (own == StackId::none) return;
  const Nanos length = length_of(await);
  const Frame frame = stacks_.frame(own);
  sighted_methods_.insert(frame.function);
  methods_.add(place_of(await.call), stacks_.intern({.function = frame.function, .file = frame.file}),
               length);
  if (frame.line != 0) lines_.add(site_of(await), under(StackId::none, frame), length);
  // Only at a call's first await are its callers still on the thread.
  if (await.ordinal > 0 || log_.calls.find(await.call)->name == TaskName::none) return;
  const Await* outer = log_.awaits.find(log_.calls.find(await.call)->awaited_by);
  plain_callers_.add(place_of(await.call), plain_callers_of(own),
                     outer == nullptr ? length : length_of(*outer));
}

Frame AsyncStacks::one_of(std::vector<Frame> frames) {
  if (frames.size() == 1) return frames.front();
  // The user's methods come first, since only a few are shown.
  std::ranges::stable_sort(frames, std::greater{},
                           [this](const Frame& each) { return stacks_.owner(each.function); });
  std::string name;
  for (const Frame& frame : std::span(frames).first(std::min(frames.size(), kMostNamesShown))) {
    name.append(name.empty() ? "" : kOr).append(stacks_.name(frame.function));
  }
  if (frames.size() > kMostNamesShown) name += fmt::format("{}{} more", kOr, frames.size() - kMostNamesShown);
  const Owner owner = stacks_.owner(frames.front().function);
  return {.function = stacks_.intern_function(name, {}, {.owner = owner, .is_ambiguous = true})};
}

// Has no function if nothing is known of the call.
Frame AsyncStacks::frame_of(AsyncCallId id, Nanos length) {
  const AsyncCall* call = log_.calls.find(id);
  if (call == nullptr) return {};
  if (candidates(call->name).size() == 1) return candidates(call->name).front();
  const Sightings::Seen seen = methods_.at(place_of(id), length);
  if (call->name == TaskName::none)
    return seen.things.size() == 1 ? stacks_.frame(seen.things.front()) : Frame{};

  std::vector<Frame> possible = candidates(call->name);
  if (possible.empty()) {
    const std::string name = demangle_method("(unknown class)+" + log_.method_of(call->name), "MoveNext");
    return {.function = stacks_.intern_function(name, {}, Owner::standard_library)};
  }
  const bool saw_users =
      std::ranges::any_of(seen.things, [this](StackId each) { return stacks_.owner(each) == Owner::user; });
  const auto is_ruled_out = [&](const Frame& frame) {
    if (std::ranges::count(seen.things, frame.function,
                           [this](StackId each) { return stacks_.function(each); }) > 0)
      return false;
    // A method of the user's that no stack has shown anywhere may be what makes this call take longer.
    return seen.are_alike || !saw_users || stacks_.owner(frame.function) != Owner::user ||
           sighted_methods_.contains(frame.function);
  };
  if (!seen.things.empty() && !std::ranges::all_of(possible, is_ruled_out))
    std::erase_if(possible, is_ruled_out);
  return one_of(std::move(possible));
}

Frame AsyncStacks::frame_of(const Await& await) {
  if (const StackId own = own_frame_in(await); own != StackId::none && stacks_.frame(own).line != 0)
    return stacks_.frame(own);
  const Frame frame = frame_of(await.call, length_of(await));
  if (frame.line != 0 || frame.file == TextId::none) return frame;
  const Sightings::Seen seen = lines_.at(site_of(await), length_of(await));
  return seen.things.size() == 1 && stacks_.function(seen.things.front()) == frame.function
             ? stacks_.frame(seen.things.front())
             : frame;
}

FunctionId AsyncStacks::function_of(AsyncCallId call, Nanos length) {
  return frame_of(call, length).function;
}

StackId AsyncStacks::under(StackId callers, Frame frame) {
  frame.caller = callers;
  return frame.function == FunctionId::none ? callers : stacks_.intern(frame);
}

StackId AsyncStacks::callers_of(AsyncCallId id, int depth) {
  const AsyncCall* call = log_.calls.find(id);
  if (call == nullptr) return StackId::none;
  if (const std::optional<StackId> known = placed_[id].callers) return *known;
  const Await* await = depth == kMostAwaiters ? nullptr : log_.awaits.find(call->awaited_by);
  StackId callers =
      await == nullptr ? StackId::none : under(callers_of(await->call, depth + 1), frame_of(*await));
  const Await* timed = await == nullptr ? log_.awaits.find(call->last_await) : await;
  const Sightings::Seen plain =
      plain_callers_.at(place_of(id), timed == nullptr ? kForever : length_of(*timed));
  if (plain.things.size() == 1) {
    for (const StackId frame : stacks_.outermost_first(plain.things.front()))
      callers = under(callers, stacks_.frame(frame));
  }
  placed_[id].callers = callers;
  return callers;
}

void AsyncStacks::name_one(const Await& await) {
  Step* begin = history_.steps.find(await.begin);
  if (begin == nullptr) return;
  // A method that awaits a socket or a channel raises no event for it. So an await takes its callee's stack,
  // which the callee's own awaits then extend.
  const bool has_callee = log_.calls.find(await.callee) != nullptr;
  StackId stack = has_callee ? under(callers_of(await.callee), frame_of(await.callee, length_of(await)))
                             : under(callers_of(await.call), frame_of(await));

  const StackTraits traits = history_.traits.of(stack);
  if (traits.is_in_client) begin->awaited = Kind::network;
  if (traits.releases_semaphore || (!semaphore_sites_.empty() && semaphore_sites_.contains(site_of(await))))
    begin->awaited = Kind::lock;
  // Middleware waits for the rest of the pipeline, and for nothing of its own.
  const std::uint32_t below = has_callee ? placed_[await.callee].most_dispatchers : 0;
  std::uint32_t& most = placed_[await.call].most_dispatchers;
  most = std::max({most, below, traits.dispatchers});

  stack = history_.sites.inside_middleware(stack);
  if (begin->awaited != Kind::sleep) stack = history_.sites.outside_relays(stack);
  begin->stack = below > traits.dispatchers ? StackId::none : stack;
  begin->stands_for_callee = has_callee && begin->awaited != Kind::lock;
  if (Step* end = history_.steps.find(await.end); end != nullptr && has_callee) end->stack = begin->stack;
}

void AsyncStacks::name_all() {
  placed_.clear();
  for (const Await& await : log_.awaits.all()) name_one(await);
  placed_ = {};
}

void AsyncStacks::name(std::span<const StepId> begins) {
  placed_ = {};
  for (const StepId begin : begins) {
    if (const Await* await = log_.await_at(begin)) name_one(*await);
  }
}

}  // namespace longpole::dotnet
