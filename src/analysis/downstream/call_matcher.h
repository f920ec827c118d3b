// Matches the calls in some traffic logs to the requests in the others. docs/downstream.md has the method.
#pragma once

#include <boost/container/static_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <span>
#include <vector>

#include "analysis/downstream/call_model.h"

namespace longpole {

struct CallMatch {
  using Witnesses = boost::container::static_vector<std::uint32_t, 6>;

  enum class Outcome : std::uint8_t {
    unknown,     // It is in doubt, or no callee was being recorded.
    elsewhere,   // No recorded request served it.
    to_callee,   // It went to that callee, but to which request is not known.
    in_transit,  // Whichever of that callee's requests served it, that one was brief.
    matched
  };

  Outcome outcome = Outcome::unknown;
  std::size_t log = 0;      // The callee's, for the last three outcomes.
  std::size_t request = 0;  // If matched.
  Nanos offset = 0;         // Add this to a time of the caller's to get one of the callee's.
  Nanos at_most = 0;        // If in transit: how long the request can have taken.
  bool is_covered = true;   // Its callee was being recorded at the time.
  Witnesses witnesses;  // If it is in doubt between requests of that callee: some of them, likeliest first.
  const ProcessPause* pause = nullptr;  // The callee's, in which the call arrived.

  [[nodiscard]] bool has_callee() const { return outcome >= Outcome::to_callee; }
};

class CallMatcher {
 public:
  // The logs must outlast it. A service's calls to itself are not matched.
  explicit CallMatcher(std::vector<const TrafficLog*> logs);

  [[nodiscard]] const TrafficLog& log(std::size_t number) const { return *logs_[number]; }
  [[nodiscard]] std::size_t log_count() const { return logs_.size(); }
  // One for each of the log's calls.
  [[nodiscard]] std::span<const CallMatch> matches_of(std::size_t log) const { return callers_[log].matches; }
  [[nodiscard]] std::span<const CallModel::Callee> callees_of(std::size_t log) const {
    return callers_[log].model.callees();
  }

  // For a call on a path of that log's recording, with its stack in `stacks`. The log itself may lack it.
  [[nodiscard]] CallMatch match(std::size_t log, const OutgoingCall& call, bool is_open,
                                const StackTable& stacks) const;

 private:
  struct Caller {
    CallModel model;
    std::vector<CallMatch> matches;
    boost::unordered_flat_map<std::uint64_t, std::uint32_t> site_numbers;
  };
  // A call that some callee's recording covers.
  struct CoveredCall {
    std::size_t log = 0;
    std::size_t call = 0;
    std::size_t first_clue = 0;
  };

  [[nodiscard]] std::vector<CallModel::Callee> find_callees(const TrafficLog& caller);
  void match_all();
  static CallMatch guess(const CallModel& model, const SentCall& call);
  [[nodiscard]] double rate_of(std::size_t log, EndpointId endpoint, double claimed) const;
  [[nodiscard]] CallMatch judge_by_requests(const CallModel& model, const SentCall& call,
                                            std::span<const Candidate> candidates,
                                            std::span<const CallModel::Clues> clues) const;
  [[nodiscard]] CallMatch judge(const CallModel& model, const SentCall& call,
                                std::span<const Candidate> candidates,
                                std::span<const CallModel::Clues> clues) const;

  std::vector<const TrafficLog*> logs_;
  std::vector<std::uint32_t> first_requests_;
  std::vector<std::optional<RequestIndex>> indexes_;  // Made when a log is first tried as a callee.
  std::vector<std::vector<double>> request_counts_;   // By log and endpoint.
  std::vector<Caller> callers_;
  std::vector<bool> is_taken_;  // By request, across all logs.
};

}  // namespace longpole
