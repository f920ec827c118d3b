// Finds how a callee's clock stands to its caller's, from the calls between them alone.
//
// Each call votes for the offsets at which a request of about its length would begin with it. The best
// offsets are then scored on all of a site's calls. Regular traffic lines up at many offsets, so the winner
// counts only if it beats the also-rans, call for call.
#pragma once

#include <algorithm>
#include <optional>

#include "analysis/downstream/traffic_log.h"

namespace longpole {

// Add these to a time of the caller's to get one of the callee's.
struct ClockFit {
  Nanos to_start = 0;  // From a call's sending to its request's usual start.
  Nanos to_end = 0;    // From a call's answer to its request's usual end.
  double drift = 0;
  Nanos pivot = 0;  // The caller's time at which the drift adds nothing.

  [[nodiscard]] Nanos start_for(const SentCall& call) const { return call.sent + to_start + drift_at(call); }
  [[nodiscard]] Nanos end_for(const SentCall& call) const { return call.answered + to_end + drift_at(call); }
  // The usual time there and back.
  [[nodiscard]] Nanos transit() const { return to_start - to_end; }
  // It takes the way there to be as long as the way back.
  [[nodiscard]] Nanos offset() const { return to_start - std::max<Nanos>(0, transit()) / 2; }
  [[nodiscard]] Nanos offset_at(const SentCall& call) const { return offset() + drift_at(call); }
  [[nodiscard]] Nanos drift_at(const SentCall& call) const {
    return static_cast<Nanos>(drift * static_cast<double>(call.sent - pivot));
  }
};

// Nothing unless some of the caller's calls clearly went to this callee.
std::optional<ClockFit> fit_clocks(const TrafficLog& caller, const RequestIndex& callee);

// What to add to the caller's times, if both wall clocks are right. Nothing if either log has none.
std::optional<Nanos> offset_by_wall_clock(const TrafficLog& caller, const TrafficLog& callee);

// How far apart the wall clocks put two recordings. Zero if they overlap, or if that cannot be told.
Nanos time_between(const TrafficLog& caller, const TrafficLog& callee);

// Whether enough of these calls have their trace id in the callee to show that the id is passed on.
bool passes_trace_ids(std::span<const SentCall> calls, const RequestIndex& callee);

// Whether a recording ends before the other side shows how the call or the request did.
bool is_end_unseen(const SentCall& call, const IncomingRequest& request, const ClockFit& fit);

}  // namespace longpole
