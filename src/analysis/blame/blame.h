// Decides which frame an answer names. Every command, export and metric asks here, so they all agree.
//
// A stack alone is blamed on the innermost frame of its best-owned code: the user's, else a dependency's,
// else the standard library's. A chain is blamed through one of its links, the site. Computation then moves
// out of shared helpers, since their callers are what differs. CallTree applies the same rule to many stacks
// at once.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <vector>

#include "model/path.h"
#include "model/stacks.h"

namespace longpole {

using FunctionSet = boost::unordered_flat_set<FunctionId>;

// The user's functions that more than one other function of the user's calls, such as a hash.
FunctionSet find_helpers(const StackTable& stacks);

// For a stack with no chain: an allocation, the trigger of a collection, or a row of a profile.
StackId frame_to_blame(StackId stack, const StackTable& stacks);
FunctionId function_to_blame(StackId stack, const StackTable& stacks);

// The link whose stack explains the chain: whoever caused it, else the last with the best-owned frame.
const Link& site_of(Chain chain, const StackTable& stacks);

// For one chain on its own. None for a wait for a CPU that no one job took.
StackId frame_to_blame(Chain chain, const StackTable& stacks, const FunctionSet& helpers);
// The same for each segment of a path.
std::vector<StackId> frames_to_blame(const Path& path, const StackTable& stacks, const FunctionSet& helpers);

// The rest show a choice that has been made: `blamed` is the chain's frame, or none.

// For a row that must have a function even where none is to blame.
StackId frame_to_show(Chain chain, StackId blamed, const StackTable& stacks);
// For one link of the chain: `blamed` if the link's stack holds it, and else the link's own.
StackId frame_to_show(const Link& link, StackId blamed, const StackTable& stacks);
// The link whose stack holds `blamed`, or else the site.
std::size_t site_index(Chain chain, StackId blamed, const StackTable& stacks);

}  // namespace longpole
