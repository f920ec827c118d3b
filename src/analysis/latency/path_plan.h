// Chooses the requests whose paths a second reading walks.
//
// Each request in a queue has the history of all those before it on its path, so the paths together can be
// thousands of times the size of the trace. The first reading shows how long they are.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/forwarding_sink.h"

namespace longpole {

// What the first reading learns about an endpoint.
struct PathCosts {
  // The requests of about one duration.
  struct Stratum {
    std::uint64_t requests = 0;
    std::uint64_t walked = 0;
    std::uint64_t segments = 0;  // Of those that were walked, before like neighbours were joined.

    // An estimate for all of its requests.
    [[nodiscard]] double all_segments() const;
  };

  std::vector<Stratum> strata;
  std::vector<Nanos> slowest;  // In no order. There are at least PathPlan::kMostSlowest, or else all.
};

class PathSurvey final : public ForwardingSink {
 public:
  // `costs` is by EndpointId.
  PathSurvey(RequestSink& next, std::vector<PathCosts>& costs) : ForwardingSink(next), costs_(costs) {}

  bool offer(const Request& request) override;
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;

 private:
  std::vector<PathCosts>& costs_;
};

class PathPlan {
 public:
  static constexpr std::size_t kMostSlowest = 150'000;

  // A plan walks every request unless it says otherwise. So do these two, if all paths fit in `segments`.
  PathPlan() = default;
  // Each endpoint's ten slowest requests, all those of a rare duration, and an even sample of the rest.
  static PathPlan sample(std::span<const PathCosts> costs, std::uint64_t segments);
  static PathPlan slowest(std::span<const PathCosts> costs, std::uint64_t segments);

  // How many requests this one's path stands for; zero if it is not to be walked. Call it once for each
  // request, and the weights add up to their number, unless the plan is of the slowest only.
  std::uint64_t weigh(const Request& request);

 private:
  // One request is drawn from each run of `stride`.
  struct Draw {
    std::uint64_t stride = 1;
    std::uint64_t to_come = 0;
    std::uint64_t run = 0;
    std::uint64_t left_in_run = 0;
    std::uint64_t chosen = 0;
  };
  struct EndpointPlan {
    Nanos cutoff = kForever;  // Slower requests are all walked, and so are `ties` of just this duration.
    std::uint64_t ties = 0;
    std::vector<Draw> strata;  // Empty if no others are.
  };

  static EndpointPlan keeping(std::span<const Nanos> slowest);

  std::vector<EndpointPlan> endpoints_;
  std::uint64_t draws_ = 0;
};

}  // namespace longpole
