// Decides which frame an answer names. Every command, export and metric uses this folder, so they all agree.
//
// This file has the rules that need only one stack or one chain. A single stack is blamed on its innermost
// frame of user code, failing that of a dependency, and failing that of the standard library. For a
// request's time, a Blamer then moves the blame from a shared helper to the caller that makes it slow.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "model/path.h"
#include "model/stacks.h"

namespace longpole {

using FunctionSet = boost::unordered_flat_set<FunctionId>;

// For a stack with no chain: an allocation, the trigger of a collection, or a row of a profile.
StackId frame_to_blame(StackId stack, const StackTable& stacks);
FunctionId function_to_blame(StackId stack, const StackTable& stacks);

// The link whose stack explains the chain: the caused_by link if there is one, else the last link with the
// best-owned code (the user's, then a dependency's, and so on). Like the other rules here, it looks only at
// the last service that the chain runs through.
const Link& site_of(Chain chain, const StackTable& stacks);

// The last wait for a lock, a pool or the like, if the site is its holder or no holder was seen. Else null.
const Link* wait_for_holder_in(Chain chain, const StackTable& stacks);

// What the chain's time is for. A library's links after the site can tell a lookup from a response.
WaitOn wait_on_of(Chain chain, const StackTable& stacks);

// The functions below display a choice already made: `blamed` is the chain's blamed frame, or none.

// Returns `blamed`, or else the site's own frame, for a row that must always name a function.
StackId frame_to_show(Chain chain, StackId blamed, const StackTable& stacks);
// Returns `blamed` if the link's stack contains it, and otherwise the frame that this stack alone blames.
StackId frame_to_show(const Link& link, StackId blamed, const StackTable& stacks);
// The index of the link whose stack contains `blamed`, or else of the site.
std::size_t site_index(Chain chain, StackId blamed, const StackTable& stacks);
// The library function that the user's innermost frame calls. None if there is none.
StackId library_call_in(StackId stack, const StackTable& stacks);

}  // namespace longpole
