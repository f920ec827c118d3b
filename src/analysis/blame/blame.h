// Decides which frame an answer names. Every command, export and metric uses this file, so they all agree.
//
// A single stack is blamed on its innermost frame of user code, failing that of a dependency, and failing
// that of the standard library. A chain is blamed on the stack of one of its links, called the site. For CPU
// time, the blame then moves from a shared helper to its caller, since the caller is what differs. CallTree
// applies the same rule to many stacks at once.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <vector>

#include "model/path.h"
#include "model/stacks.h"

namespace longpole {

using FunctionSet = boost::unordered_flat_set<FunctionId>;

// Finds the shared helpers: user functions, such as a hash, that several other user functions call.
FunctionSet find_helpers(const StackTable& stacks);

// For a stack with no chain: an allocation, the trigger of a collection, or a row of a profile.
StackId frame_to_blame(StackId stack, const StackTable& stacks);
FunctionId function_to_blame(StackId stack, const StackTable& stacks);

// The link whose stack explains the chain: the caused_by link if there is one, else the last link with the
// best-owned code (the user's, then a dependency's, and so on).
const Link& site_of(Chain chain, const StackTable& stacks);

// The frame to blame for one chain. Returns none for a wait for a CPU that no single job caused.
StackId frame_to_blame(Chain chain, const StackTable& stacks, const FunctionSet& helpers);
// The frame to blame for each segment of a path.
std::vector<StackId> frames_to_blame(const Path& path, const StackTable& stacks, const FunctionSet& helpers);

// The functions below display a choice already made: `blamed` is the chain's blamed frame, or none.

// Returns `blamed`, or else the site's own frame, for a row that must always name a function.
StackId frame_to_show(Chain chain, StackId blamed, const StackTable& stacks);
// Returns `blamed` if the link's stack contains it, and otherwise the frame that this stack alone blames.
StackId frame_to_show(const Link& link, StackId blamed, const StackTable& stacks);
// The index of the link whose stack contains `blamed`, or else of the site.
std::size_t site_index(Chain chain, StackId blamed, const StackTable& stacks);

}  // namespace longpole
