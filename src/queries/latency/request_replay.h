// Reads recordings twice: first to learn their endpoints, and then for the whole paths of their requests.
#pragma once

#include <functional>
#include <optional>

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

  void feed(RequestSink& sink, Warnings& warnings) const;
  // Visits the requests of the report's endpoints. If they can only be timed, their paths are empty.
  void for_each(bool with_annotations, Warnings& warnings,
                const std::function<void(RequestDetail&)>& visit) const;

 private:
  RequestReplay(const Recordings& recordings, LatencyQuery query, StackTable& stacks, LatencyAnswer answer)
      : recordings_(recordings), query_(std::move(query)), stacks_(stacks), answer_(std::move(answer)) {}

  const Recordings& recordings_;
  LatencyQuery query_;
  StackTable& stacks_;
  LatencyAnswer answer_;
};

}  // namespace longpole
