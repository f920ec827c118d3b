#include "paths/segment_builder.h"

#include <tuple>

namespace longpole {
namespace {

bool lacks_connection(const Link& link) {
  return link.wait_on == WaitOn::connect || link.wait_on == WaitOn::dns;
}

}  // namespace

void SegmentBuilder::begin(Nanos end) {
  ++paths_begun_;
  path_.segments.clear();
  path_.links.clear();
  path_.calls.clear();
  path_.stretches = 0;
  scopes_.clear();
  uncounted_calls_ = 0;
  after_pauses_ = pauses_.first_starting_from(end);
}

SegmentBuilder::Scope SegmentBuilder::open_scope(Scope outer, Nanos start, Nanos end, Nanos slack) {
  if (outer != kNoScope) scopes_[outer].has_inner_wait = true;
  scopes_.push_back({start, end, slack, outer});
  return static_cast<Scope>(scopes_.size() - 1);
}

// No event marks a fan-out here, so it is taken to be the innermost wait that contains other waits.
void SegmentBuilder::note_runner_up(Nanos time) {
  const auto scope = std::find_if(scopes_.rbegin(), scopes_.rend(), [time](const OpenScope& each) {
    return each.has_inner_wait && each.start < time && time < each.end;
  });
  if (scope != scopes_.rend()) scope->slack = std::min(scope->slack, scope->end - time);
}

// A process needs a moment to work off what piled up during a pause, and longer after a long one. A wait that
// ends within that moment was most likely over during the pause.
bool SegmentBuilder::is_held_up(const Stretch& stretch, const Overlay& pause) {
  if (stretch.paused != Paused::if_it_ends_soon_after) return stretch.paused == Paused::always;
  const Nanos aftermath = std::clamp((pause.end - pause.start) / 4, kMillisecond, 5 * kMillisecond);
  return stretch.wait_end <= pause.end + aftermath;
}

void SegmentBuilder::add_hog(Nanos start, Nanos end) {
  if (const std::optional<CpuHogs::Hog> hog = hogs_.hog(start, end))
    path_.links.push_back({.role = Role::caused_by,
                           .kind = hog->kind,
                           .evidence = Evidence::sampled,
                           .wait_on = hog->wait_on,
                           .stack = hog->stack});
}

// A call is sent once it has a connection, as its last write begins. The callee can start before that write
// returns. A call that never waited for the network is dropped.
void SegmentBuilder::time_calls() {
  std::vector<OutgoingCall>& calls = path_.calls;
  std::ranges::sort(calls, {}, &OutgoingCall::ended);
  for (const Segment& segment : path_.segments) {
    const OutgoingCall* around = path_.call_around(segment);
    if (around == nullptr) continue;
    OutgoingCall& call = calls[around - calls.data()];
    const bool has_waited = call.answered > call.began;
    const Chain chain = path_.chain(segment);
    if (const Link* wait = path_.link_awaiting_answer(segment)) {
      call.answered = segment.end;
      if (!has_waited) std::tie(call.stack, call.text) = std::pair(wait->stack, wait->detail);
    } else if (std::ranges::any_of(chain, lacks_connection)) {
      call.sent = segment.end;
      call.answered = call.began;
    } else if (!has_waited && chain.back().wait_on == WaitOn::socket_write) {
      call.sent = segment.start;
    }
  }
  std::erase_if(calls, [](const OutgoingCall& call) { return call.answered <= call.sent; });
}

const Path& SegmentBuilder::finish() {
  path_.slacks.assign(1, kForever);
  slack_entries_.clear();
  for (const OpenScope& scope : scopes_) {
    slack_entries_.push_back(scope.parent == kNoScope ? 0 : slack_entries_[scope.parent]);
    if (scope.slack >= path_.slacks[slack_entries_.back()]) continue;
    slack_entries_.back() = static_cast<std::uint32_t>(path_.slacks.size());
    path_.slacks.push_back(scope.slack);
  }
  for (Segment& segment : path_.segments)
    segment.slack = segment.slack == kNoScope ? 0 : slack_entries_[segment.slack];
  std::ranges::reverse(path_.segments);
  if (!path_.calls.empty()) time_calls();
  return path_;
}

}  // namespace longpole
