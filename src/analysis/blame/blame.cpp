#include "analysis/blame/blame.h"

#include <algorithm>
#include <vector>

namespace longpole {

namespace {

bool holds_frame(const Link& link, StackId frame, const StackTable& stacks) {
  return std::ranges::count(stacks.outermost_first(link.stack), frame) > 0;
}

}  // namespace

StackId frame_to_blame(StackId stack, const StackTable& stacks) {
  return stacks.best_owned_frame(stack);
}

FunctionId function_to_blame(StackId stack, const StackTable& stacks) {
  return stacks.function(frame_to_blame(stack, stacks));
}

const Link& site_of(Chain chain, const StackTable& stacks) {
  if (chain.back().role == Role::caused_by) return chain.back();
  chain = last_leg(chain);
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

const Link* wait_for_holder_in(Chain chain, const StackTable& stacks) {
  if (traits_of(kind_of(chain)).strikes_by_chance()) return nullptr;
  chain = last_leg(chain);
  const Link& site = site_of(chain, stacks);
  if (site.waits_for_holder() && wait_on_of(chain, stacks) == site.wait_on) return &site;
  for (const Link* link = &site; link != chain.data();) {
    if ((--link)->waits_for_holder()) return link;
  }
  return nullptr;
}

WaitOn wait_on_of(Chain chain, const StackTable& stacks) {
  const Link& last = last_waited_for(chain);
  WaitOn wait_on = last.wait_on;
  if (is_on_cpu(last.kind) || traits_of(last.kind).strikes_by_chance()) return wait_on;
  for (const Link* link = &site_of(chain, stacks); link < &last; ++link)
    wait_on = std::max(wait_on, link->wait_on);
  return wait_on;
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

StackId library_call_in(StackId stack, const StackTable& stacks) {
  const StackId caller = frame_to_blame(stack, stacks);
  while (stack != StackId::none && stacks.caller(stack) != caller) stack = stacks.caller(stack);
  return stack;
}

}  // namespace longpole
