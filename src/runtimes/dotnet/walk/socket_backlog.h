// Sockets that are ready wait in a queue of their own, which raises no event. One work item, the poller,
// serves them in order, and queues itself again while any are left. In a starved pool each of its turns
// waits, and may serve a single socket, so an answer can lie there for many turns:
//
//   socket thread queues the poller ── turn ───── turn ───── turn ───── turn: the await ends
//                    answer arrives ──╯ unseen
//
// Without this, that time would look like a slow database.
#pragma once

#include <algorithm>
#include <array>
#include <deque>

#include "base/time.h"
#include "runtimes/dotnet/walk/recent_search.h"

namespace longpole::dotnet {

class SocketBacklog {
 public:
  struct Turn {
    Nanos time = 0;
    Nanos since = 0;  // When the queue of sockets was last known to be empty.
    Nanos delay = 0;  // How long a socket lay in it, judged by the quickest of the last few calls.
  };

  // The socket thread queues the poller only if the poller has run out of sockets.
  void on_empty(Nanos time) {
    since_ = time;
    calls_ = {};
  }

  void on_turn(Nanos time, Nanos queued_for) {
    prompt_turns_ = queued_for < kPromptTurn ? prompt_turns_ + 1 : 0;
    if (prompt_turns_ >= kPromptTurnsThatDrain || since_ == kForever) on_empty(time - queued_for);
    if (time - since_ < kLeastBacklog) return;
    if (turns_.size() == kMaxTurns) turns_.pop_front();
    turns_.push_back({time, since_, std::ranges::min(calls_)});
  }

  // A turn of the poller has ended an await of this length.
  void on_call_ended(Nanos length) { calls_.at(calls_seen_++ % calls_.size()) = length; }
  void forget() { on_empty(kForever); }

  // Null unless the turn that began at this time had a backlog.
  [[nodiscard]] const Turn* turn_at(Nanos time) const {
    const auto turn = recent_partition_point(turns_.begin(), turns_.end(),
                                             [time](const Turn& each) { return each.time < time; });
    return turn != turns_.end() && turn->time == time ? &*turn : nullptr;
  }

 private:
  // With a thread to spare, a turn starts at once, and a few such turns serve all that has piled up.
  static constexpr Nanos kPromptTurn = kMillisecond;
  static constexpr int kPromptTurnsThatDrain = 8;
  static constexpr Nanos kLeastBacklog = 20 * kMillisecond;
  static constexpr std::size_t kMaxTurns = 100'000;

  Nanos since_ = kForever;
  int prompt_turns_ = 0;
  std::array<Nanos, 4> calls_{};
  std::size_t calls_seen_ = 0;
  std::deque<Turn> turns_;
};

}  // namespace longpole::dotnet
