#include "model/path.h"

#include <array>

namespace longpole {

std::string_view name_of(Role role) {
  constexpr std::array kNames{"request", "waited_for", "caused_by"};
  return kNames.at(index_of(role));
}

std::string_view name_of(Evidence evidence) {
  constexpr std::array kNames{"recorded", "sampled", "inferred", "next_event"};
  return kNames.at(index_of(evidence));
}

const Link& last_waited_for(Chain chain) {
  const bool has_culprit = chain.size() > 1 && chain.back().role == Role::caused_by;
  return chain[chain.size() - (has_culprit ? 2 : 1)];
}

bool awaits_event(const Link& link, const StackTable& stacks) {
  switch (link.wait_on) {
    case WaitOn::unknown: return link.kind == Kind::channel || link.kind == Kind::other;
    case WaitOn::channel:
    case WaitOn::await:
    case WaitOn::condition:
    case WaitOn::timer:
    case WaitOn::response_write: return true;
    case WaitOn::socket_read:
      // A library that reads is a client of some server. The user's own code may be reading from its client.
      for (StackId at = link.stack; at != stacks.best_owned_frame(link.stack); at = stacks.caller(at)) {
        if (stacks.owner(at) == Owner::dependency) return false;
      }
      return stacks.best_owner(link.stack) != Owner::dependency;
    default: return false;
  }
}

bool Path::tiles(Nanos start, Nanos end) const {
  Nanos reached = start;
  for (const Segment& segment : segments) {
    if (segment.start != reached || segment.end <= segment.start || segment.link_count == 0) return false;
    reached = segment.end;
  }
  return reached == end;
}

}  // namespace longpole
