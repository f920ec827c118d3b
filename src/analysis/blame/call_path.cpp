#include "analysis/blame/call_path.h"

#include <algorithm>
#include <utility>

#include "analysis/blame/blame.h"

namespace longpole {
namespace {

void append_link(CallPath& path, StackId stack, Owner owner, const StackTable& stacks) {
  const std::vector<StackId> prefixes = stacks.outermost_first(stack);
  std::vector<StackId>& frames = path.frames;
  if (frames.empty()) path.may_be_cut = prefixes.size() >= StackTable::kMaybeCut;
  bool is_dispatched = false;
  bool is_first = true;
  for (const StackId frame : prefixes) {
    is_dispatched |= stacks.is_dispatch(frame);
    if (stacks.owner(frame) != owner) continue;
    if (std::exchange(is_dispatched, false)) path = {.has_handler = true};
    // The stack of an await can repeat the methods that wait for it.
    if (std::exchange(is_first, false) && !stacks.is_closure(frame)) {
      frames.erase(std::ranges::find(frames, stacks.function(frame),
                                     [&](StackId each) { return stacks.function(each); }),
                   frames.end());
    }
    if (frames.empty() || !is_within(frame, frames.back(), stacks)) {
      frames.push_back(frame);
    } else if (stacks.enclosing(frame) == stacks.enclosing(frames.back())) {
      frames.back() = frame;
    }
  }
}

}  // namespace

CallPath call_path_through(Chain links, const StackTable& stacks) {
  const StackId site = site_of(links, stacks).stack;
  const Owner owner = stacks.best_owner(site);
  if (owner < Owner::dependency) return {{frame_to_blame(site, stacks)}};
  CallPath path;
  for (const Link& link : links) append_link(path, link.stack, owner, stacks);
  return path;
}

bool waits_for_others(const Link& link) {
  return link.waits_for_holder() || link.is_for_shared_worker;
}

CallPath call_path_of(Chain chain, const StackTable& stacks) {
  if (chain.back().role == Role::caused_by) return call_path_through(chain.last(1), stacks);
  chain = last_leg(chain);
  const Link* site = &site_of(chain, stacks);
  const Link* first = site;
  while (first != chain.data() && !waits_for_others(first[-1])) --first;
  return call_path_through({first, site + 1}, stacks);
}

// A closure of a function that was inlined has the names of both, as in "main.checkout.charge.func1".
bool is_within(StackId frame, StackId outer, const StackTable& stacks) {
  if (stacks.enclosing(frame) == stacks.enclosing(outer)) return true;
  if (!stacks.is_closure(frame) || stacks.frame(frame).file != stacks.frame(outer).file) return false;
  const std::string_view name = stacks.text(stacks.enclosing(outer));
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos && stacks.text(stacks.enclosing(frame)).ends_with(name.substr(dot));
}

}  // namespace longpole
