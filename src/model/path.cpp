#include "model/path.h"

#include <array>

namespace longpole {

std::string_view name_of(Kind kind) {
  constexpr std::array kNames{"running", "runnable", "syscall",  "network",   "sleep",
                              "lock",    "channel",  "gc_pause", "gc_assist", "other"};
  return kNames.at(index_of(kind));
}

std::string_view name_of(Role role) {
  constexpr std::array kNames{"request", "waited_for", "caused_by"};
  return kNames.at(index_of(role));
}

std::string_view name_of(Evidence evidence) {
  constexpr std::array kNames{"recorded", "sampled", "inferred", "next_event"};
  return kNames.at(index_of(evidence));
}

Kind kind_of(Chain chain) {
  const bool has_culprit = chain.size() > 1 && chain.back().role == Role::caused_by;
  return chain[chain.size() - (has_culprit ? 2 : 1)].kind;
}

const Link& site_of(Chain chain, const StackTable& stacks) {
  if (chain.back().role == Role::caused_by) return chain.back();
  const auto worth = [&](const Link& link) {
    if (link.stack == StackId::none) return -1;
    return static_cast<int>(stacks.owner(stacks.blamed_frame(link.stack)));
  };
  const Link* site = &chain.front();
  for (const Link& link : chain) {
    if (worth(link) >= worth(*site)) site = &link;
  }
  return *site;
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
