// The answer to "what changed?".
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/latency/latency_report.h"
#include "model/memory.h"
#include "model/profile.h"

namespace longpole {

// Two runs of the same code can differ by this share, for reasons that no statistic within a run can see.
inline constexpr double kLeastChange = 0.1;

enum class Trend : std::uint8_t { grew, shrank, unchanged };

struct EndpointChange {
  struct Cause {
    Blame blame;
    Nanos change = 0;  // Per slow request, or per typical request if only those changed.
  };

  std::string name;
  Percentiles before;
  Percentiles after;
  Trend trend = Trend::unchanged;
  bool is_of_p99 = true;  // If false, the trend describes p50.
  bool is_over_limit = false;
  // p99 moved a lot, but the slow requests came in too few bursts to establish a trend.
  bool has_too_few_episodes = false;
  std::vector<Cause> causes;
  std::optional<Unfinished> unfinished;  // In the later run.
};

struct LatencyChanges {
  std::vector<EndpointChange> endpoints;  // Largest change first.
  std::vector<std::string> added;
  std::vector<std::string> removed;
  std::optional<LatencyReport> backlog;  // The later run's report, if it has stuck requests or an overload.
};

// What the earlier profile is scaled by, to make the two comparable.
enum class Basis : std::uint8_t { none, time, requests };

struct ProfileChanges {
  struct Function {
    StackId frame{};
    StackId stack{};    // The function's stack that changed most.
    double before = 0;  // Multiplied by both `scale` and `common_factor`.
    double after = 0;

    [[nodiscard]] double change() const { return after - before; }
  };

  std::string type;
  std::string unit;
  Measure measure = Measure::span;
  Basis basis = Basis::none;
  double scale = 1;  // Scales BEFORE to AFTER's duration or number of requests.
  // A further factor by which most functions moved together, as when traffic or uptime differs unrecorded.
  double common_factor = 1;
  double total_before = 0;  // Multiplied by `scale` only.
  double total_after = 0;
  Trend trend = Trend::unchanged;
  bool is_over_limit = false;
  std::vector<Function> functions;  // Only those that changed beyond noise, largest change first.
};

struct Changes {
  std::string before;  // The sources' names.
  std::string after;
  const RuntimeTraits* runtime = &kUnknownRuntime;
  std::optional<double> limit;
  std::optional<LatencyChanges> latency;
  std::optional<ProfileChanges> profile;

  [[nodiscard]] bool is_over_limit() const {
    if (profile && profile->is_over_limit) return true;
    return latency && ((limit && latency->backlog) ||
                       std::ranges::any_of(latency->endpoints, &EndpointChange::is_over_limit));
  }
};

}  // namespace longpole
