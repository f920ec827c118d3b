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

// Two runs of the same code differ by this much for reasons that no statistic within a run can see.
inline constexpr double kLeastChange = 0.1;

enum class Trend : std::uint8_t { grew, shrank, unchanged };

struct EndpointChange {
  struct Cause {
    Blame blame;
    Nanos change = 0;  // In a slow request, or in a typical one if only those changed.
  };

  std::string name;
  Percentiles before;
  Percentiles after;
  Trend trend = Trend::unchanged;
  bool is_of_p99 = true;  // Otherwise the trend is that of p50.
  bool is_over_limit = false;
  // There is no trend, yet p99 is far from what it was: the slow requests came in a few bursts.
  bool has_too_few_episodes = false;
  std::vector<Cause> causes;
};

struct LatencyChanges {
  std::vector<EndpointChange> endpoints;  // Largest change first.
  std::vector<std::string> added;
  std::vector<std::string> removed;
};

// What makes two profiles comparable.
enum class Basis : std::uint8_t { none, time, requests };

struct ProfileChanges {
  struct Function {
    StackId frame{};
    StackId stack{};    // The one that changed most.
    double before = 0;  // Scaled, by both factors.
    double after = 0;

    [[nodiscard]] double change() const { return after - before; }
  };

  std::string type;
  std::string unit;
  Measure measure = Measure::span;
  Basis basis = Basis::none;
  double scale = 1;  // Of BEFORE, to AFTER's length or number of requests.
  // By how much most functions moved together besides, as they do with traffic or uptime that is not known.
  double common_factor = 1;
  double total_before = 0;  // Scaled by the first factor only.
  double total_after = 0;
  Trend trend = Trend::unchanged;
  bool is_over_limit = false;
  std::vector<Function> functions;  // Those beyond noise, largest change first.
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
    return latency && std::ranges::any_of(latency->endpoints, &EndpointChange::is_over_limit);
  }
};

}  // namespace longpole
