// Says which levels of detail a .NET service can afford, from what they have been measured to cost it.
#pragma once

#include <optional>

#include "recording/ring/level.h"
#include "runtimes/dotnet/live/sessions/cost_meter.h"

namespace longpole::dotnet {

class LevelBudget {
 public:
  // Shares of one core.
  static constexpr double kMostForWaits = 0.05;
  static constexpr double kMostWhileRaised = 0.25;

  // Requests are counted from this time on.
  void begin(Nanos now) { since_ = now; }
  // `usage` is the total so far, and `level` has been in force since the last call.
  void update(Nanos now, const TracingUsage& usage, Level level);
  [[nodiscard]] bool knows_rate() const { return rate_.has_value(); }
  // False until the rate of requests is known.
  [[nodiscard]] bool affords(Level wanted, Level current) const;
  [[nodiscard]] double requests_per_second() const { return rate_.value_or(0); }

 private:
  // A level costs about this share of a core at this rate of requests.
  struct Estimate {
    double share = 0;
    double rate = 0;
    std::optional<Nanos> measured_at;
  };

  [[nodiscard]] double expected_share(const Estimate& estimate) const;

  static constexpr Estimate kFirstForWaits{kMostForWaits, 1000};
  static constexpr Estimate kFirstForFull{kMostWhileRaised, 2500};

  Estimate waits_ = kFirstForWaits;
  Estimate full_ = kFirstForFull;
  std::optional<double> rate_;
  Nanos since_ = 0;
  TracingUsage before_;
  Level level_ = Level::light;
  bool has_level_changed_ = false;
};

}  // namespace longpole::dotnet
