// Reads recordings twice: first to learn their endpoints, and then for the whole paths of their requests.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/latency/path_plan.h"
#include "queries/latency/latency_query.h"
#include "queries/sources/recordings.h"

namespace longpole {

class RequestReplay {
 public:
  // Does the first reading. Throws Error if there are requests, but none at the query's endpoint.
  static AnswerOr<RequestReplay> of(const Recordings& recordings, const LatencyQuery& query,
                                    StackTable& stacks);

  [[nodiscard]] const FoundRequests& found() const { return answer_.found; }
  [[nodiscard]] const LatencyReport& report() const { return answer_.report; }
  [[nodiscard]] std::uint64_t request_count() const;
  // Throws Error if the recordings can time their requests but not explain them.
  void check_paths() const;

  // A plan whose paths together are in proportion to the size of the recordings.
  [[nodiscard]] PathPlan plan_in_proportion() const;
  // These are by EndpointId, and empty for the endpoints that the report leaves out.
  [[nodiscard]] std::span<const PathCosts> path_costs() const { return costs_; }

  // The weight is the plan's. Where it is zero, the path is empty.
  using Visit = std::function<void(const RequestDetail&, std::uint64_t weight)>;
  // Visits the requests of the report's endpoints. If they can only be timed, their paths are empty.
  void for_each(PathPlan plan, bool with_annotations, Warnings& warnings, const Visit& visit) const;

 private:
  RequestReplay(const Recordings& recordings, LatencyQuery query, StackTable& stacks, LatencyAnswer answer,
                std::vector<PathCosts> costs)
      : recordings_(recordings),
        query_(std::move(query)),
        stacks_(stacks),
        answer_(std::move(answer)),
        costs_(std::move(costs)) {}

  const Recordings& recordings_;
  LatencyQuery query_;
  StackTable& stacks_;
  LatencyAnswer answer_;
  std::vector<PathCosts> costs_;
};

}  // namespace longpole
