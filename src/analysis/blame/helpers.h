// A function that many others call, such as a hash, says less about a computation than its caller does.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "model/path.h"
#include "model/stacks.h"

namespace longpole {

using FunctionSet = boost::unordered_flat_set<FunctionId>;

// The user's functions that more than one other function of the user's calls.
FunctionSet find_helpers(const StackTable& stacks);

// The frame to name for one chain on its own. None for a wait for a CPU that no one job took.
StackId frame_to_blame(Chain chain, const StackTable& stacks, const FunctionSet& helpers);

}  // namespace longpole
