// What one recording shows of the requests that a service took in, and of the calls that it sent out.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/request.h"
#include "model/tracing_report.h"

namespace longpole {

enum class StoredPathId : std::uint32_t { none };

// An open request or call is unfinished where its recording ends, and has that time as its end.
struct IncomingRequest {
  Nanos start = 0;
  Nanos end = 0;
  std::uint64_t trace = 0;  // A hash of its trace id, or zero.
  RequestId id;
  EndpointId endpoint{};
  StoredPathId path{};
  bool is_open = false;

  [[nodiscard]] Nanos duration() const { return end - start; }
};

struct SentCall {
  Nanos began = 0;
  Nanos sent = 0;
  Nanos answered = 0;
  std::uint64_t trace = 0;
  std::uint32_t site = 0;  // Index into TrafficLog::sites.
  bool is_open = false;

  [[nodiscard]] Nanos duration() const { return answered - sent; }
};

// The calls that go to one host and path, or where those are not known, that have one stack.
struct CallSite {
  std::uint64_t key = 0;  // The same whichever table holds the stack.
  StackId stack{};
  TextId text{};
};

struct TrafficLog {
  ServiceId service{};
  Nanos origin = 0;  // Time zero, on the traced machine's own clock.
  std::optional<WallTime> wall_start;
  std::vector<TracedWindow> windows;  // When every request was seen, in order. Never empty.

  std::vector<IncomingRequest> requests;  // By start.
  std::vector<std::string> endpoints;     // By EndpointId.
  std::vector<SentCall> calls;            // By when they began.
  std::vector<CallSite> sites;
  std::vector<ProcessPause> pauses;  // By their ends.
  std::uint32_t thinning = 1;        // `calls` has those of one slice of time in this many.

  // These two give null if the time is in none.
  [[nodiscard]] const TracedWindow* window_at(Nanos time) const;
  [[nodiscard]] const ProcessPause* pause_at(Nanos time) const;
  [[nodiscard]] Nanos watched() const;
  // The first request that starts at this time or later.
  [[nodiscard]] std::size_t first_request_from(Nanos time) const;
};

std::uint64_t site_key_of(const OutgoingCall& call, const StackTable& stacks);

// Finds a log's requests by what they are like, and not by when they start.
class RequestIndex {
 public:
  using Requests = std::span<const std::uint32_t>;

  explicit RequestIndex(const TrafficLog& log);

  [[nodiscard]] const TrafficLog& log() const { return log_; }
  [[nodiscard]] Requests with_trace(std::uint64_t trace) const;
  // Up to `before` requests that end before this time, and up to `after` others.
  [[nodiscard]] Requests ending_around(Nanos time, std::size_t before, std::size_t after) const;
  // The same by duration. An open request counts as lasting for ever.
  [[nodiscard]] Requests lasting_around(Nanos duration, std::size_t shorter, std::size_t longer) const;
  // Up to `count` of the longest requests, from those that start at this time on.
  [[nodiscard]] Requests long_ones_from(Nanos time, std::size_t count) const;

 private:
  const TrafficLog& log_;
  std::vector<std::uint32_t> by_trace_;
  std::vector<std::uint32_t> by_end_;
  std::vector<std::uint32_t> by_duration_;
  std::vector<std::uint32_t> long_ones_;
};

}  // namespace longpole
