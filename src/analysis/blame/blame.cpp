#include "analysis/blame/blame.h"

#include <algorithm>
#include <vector>

namespace longpole {

namespace {

bool holds_frame(const Link& link, StackId frame, const StackTable& stacks) {
  return std::ranges::count(stacks.outermost_first(link.stack), frame) > 0;
}

}  // namespace

FunctionSet find_helpers(const StackTable& stacks) {
  FunctionSet helpers;
  std::vector<FunctionId> first_caller(stacks.function_count());
  for (std::size_t index = 1; index < stacks.stack_count(); ++index) {
    const auto stack = id_at<StackId>(index);
    if (stacks.owner(stack) != Owner::user) continue;
    const StackId caller = frame_to_blame(stacks.caller(stack), stacks);
    const FunctionId function = stacks.function(stack);
    if (stacks.owner(caller) != Owner::user || stacks.function(caller) == function) continue;
    FunctionId& first = first_caller[index_of(function)];
    if (first == FunctionId::none) first = stacks.function(caller);
    if (first != stacks.function(caller)) helpers.insert(function);
  }
  return helpers;
}

StackId frame_to_blame(StackId stack, const StackTable& stacks) {
  return stacks.best_owned_frame(stack);
}

FunctionId function_to_blame(StackId stack, const StackTable& stacks) {
  return stacks.function(frame_to_blame(stack, stacks));
}

const Link& site_of(Chain chain, const StackTable& stacks) {
  if (chain.back().role == Role::caused_by) return chain.back();
  const auto worth = [&](const Link& link) {
    if (link.stack == StackId::none) return -1;
    return static_cast<int>(stacks.best_owner(link.stack));
  };
  const Link* site = &chain.front();
  for (const Link& link : chain) {
    if (worth(link) >= worth(*site)) site = &link;
  }
  return *site;
}

StackId frame_to_blame(Chain chain, const StackTable& stacks, const FunctionSet& helpers) {
  const Link& site = site_of(chain, stacks);
  const Kind kind = kind_of(chain);
  if (kind == Kind::runnable && site.role != Role::caused_by) return StackId::none;
  StackId frame = frame_to_blame(site.stack, stacks);
  if (!is_on_cpu(kind) && kind != Kind::runnable) return frame;
  while (helpers.contains(stacks.function(frame))) {
    const StackId caller = stacks.caller(frame);
    const bool is_handler = site.role == Role::request && stacks.owner(stacks.caller(caller)) != Owner::user;
    if (stacks.owner(caller) != Owner::user || is_handler) break;
    frame = caller;
  }
  return frame;
}

std::vector<StackId> frames_to_blame(const Path& path, const StackTable& stacks, const FunctionSet& helpers) {
  std::vector<StackId> frames;
  frames.reserve(path.segments.size());
  for (const Segment& segment : path.segments)
    frames.push_back(frame_to_blame(path.chain(segment), stacks, helpers));
  return frames;
}

StackId frame_to_show(Chain chain, StackId blamed, const StackTable& stacks) {
  return blamed != StackId::none ? blamed : frame_to_blame(site_of(chain, stacks).stack, stacks);
}

StackId frame_to_show(const Link& link, StackId blamed, const StackTable& stacks) {
  return holds_frame(link, blamed, stacks) ? blamed : frame_to_blame(link.stack, stacks);
}

std::size_t site_index(Chain chain, StackId blamed, const StackTable& stacks) {
  const auto site = static_cast<std::size_t>(&site_of(chain, stacks) - chain.data());
  const auto holds_blamed = [&](const Link& link) { return holds_frame(link, blamed, stacks); };
  const auto holder = std::ranges::find_if(chain, holds_blamed);
  return holds_blamed(chain[site]) || holder == chain.end()
             ? site
             : static_cast<std::size_t>(holder - chain.begin());
}

}  // namespace longpole
