#include "model/path.h"

#include <algorithm>
#include <array>
#include <functional>

namespace longpole {

std::string_view name_of(Role role) {
  constexpr std::array kNames{"request", "waited_for", "caused_by", "called"};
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

Chain last_leg(Chain chain) {
  for (std::size_t end = chain.size(); end > 0; --end) {
    if (chain[end - 1].role == Role::called) return chain.subspan(end - 1);
  }
  return chain;
}

Chain first_leg(Chain chain) {
  return {chain.begin(), std::find_if(chain.begin() + 1, chain.end(), std::mem_fn(&Link::is_hop))};
}

Chain leg_at(Chain chain, std::size_t depth) {
  for (; !chain.empty(); --depth) {
    const auto next = std::ranges::find(chain.subspan(1), Role::called, &Link::role);
    if (depth == 0) return {chain.begin(), next};
    chain = {next, chain.end()};
  }
  return chain;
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

const Link* Path::link_awaiting_answer(const Segment& segment) const {
  const Chain waits = chain(segment);
  if (waits.back().kind != Kind::network || waits.back().wait_on > WaitOn::rpc) return nullptr;
  const auto call = std::find_if(waits.rbegin(), waits.rend(), std::mem_fn(&Link::calls_service));
  return call == waits.rend() ? nullptr : &*call;
}

const OutgoingCall* Path::call_around(const Segment& segment) const {
  // Only a retry, or a wait for another's connection, puts one call inside another.
  constexpr std::ptrdiff_t kMostNested = 32;
  const auto first = std::ranges::lower_bound(calls, segment.end, {}, &OutgoingCall::ended);
  const auto last = first + std::min(kMostNested, calls.end() - first);
  const auto call =
      std::find_if(first, last, [&](const OutgoingCall& each) { return each.began <= segment.start; });
  return call == last ? nullptr : &*call;
}

}  // namespace longpole
