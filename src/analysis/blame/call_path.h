// The user's frames that lead to a stretch of time, across goroutines and awaits, from the handler down.
// Where no code of the user's is on the way, they are a dependency's.
#pragma once

#include <vector>

#include "model/path.h"
#include "model/stacks.h"

namespace longpole {

struct CallPath {
  std::vector<StackId> frames;  // Outermost first. A function that calls itself stands once.
  bool has_handler = false;     // The first frame is known to serve a request.
  bool may_be_cut = false;      // The runtime may have dropped frames outside the first.
};

// The path through these links, each of which waits for the next.
CallPath call_path_through(Chain links, const StackTable& stacks);
// Whether the link waits for code that the request did not call: a holder, or a shared worker.
bool waits_for_others(const Link& link);
// The path that explains a chain's time: its culprit's, else that of the last such code, else the request's
// own.
CallPath call_path_of(Chain chain, const StackTable& stacks);

// Whether `frame` is in the same function as `outer`, or in one of its closures.
bool is_within(StackId frame, StackId outer, const StackTable& stacks);

}  // namespace longpole
