// What is known of where each site's calls go, and how they get there. It gives the odds that a request
// served a call, and learns from the chances that those odds lead to.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <span>
#include <vector>

#include "analysis/downstream/assignment.h"
#include "analysis/downstream/clock_fit.h"
#include "analysis/downstream/delay_model.h"

namespace longpole {

class CallModel {
 public:
  // A log whose requests some of the caller's calls line up with.
  struct Callee {
    const RequestIndex* index = nullptr;
    std::size_t log = 0;
    std::uint32_t first_request = 0;  // The number that its first request has across all logs.
    ClockFit fit;

    [[nodiscard]] ServiceId service() const { return index->log().service; }
  };
  // What the times say of a candidate.
  struct Clues {
    std::uint32_t callee = 0;
    EndpointId endpoint{};
    DelayModel::Bin there = 0;
    DelayModel::Bin back = 0;
    bool has_end = true;
    bool has_trace_id = false;  // The same as the call.
    // Set if it is far too late at both ends, as behind a proxy that holds up both. It is of their sum.
    std::optional<DelayModel::Bin> both;
    double rarity = 0;  // How unusual the call's length is, and what its trace id adds.
  };
  struct Options {
    std::vector<Candidate> candidates;
    std::vector<Clues> clues;  // One for each candidate.
    bool is_covered = false;   // Some callee was being recorded at the time.
  };

  // The call's site may be one past the caller's last, for a site that the log lacks.
  CallModel(const TrafficLog& caller, std::vector<Callee> callees);

  [[nodiscard]] const std::vector<Callee>& callees() const { return callees_; }
  [[nodiscard]] Options options_for(const SentCall& call) const;

  // Sets each candidate's odds. `bystanders` gives the rate, per nanosecond, of the requests to its endpoint
  // that serve none of the calls in question. The candidates' chances must be as they were learned, or zero.
  template <class Rate>
  void weigh(const SentCall& call, std::span<Candidate> candidates, std::span<const Clues> clues,
             bool was_learned, const Rate& bystanders) const {
    const double elsewhere =
        chance_of_elsewhere(call, was_learned ? 1 - total_chance(candidates) : 0, was_learned);
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      const Clues& own = clues[index];
      candidates[index].odds = likelihood_of(call, own, was_learned ? candidates[index].chance : 0) /
                               (elsewhere * bystanders(callees_[own.callee].log, own.endpoint));
    }
  }

  // A site's calls are at first taken to go the same ways whatever their length, since a slow call alone
  // seldom shows whether it was held up or went elsewhere.
  void forget(bool tells_lengths_apart);
  void learn(const SentCall& call, std::span<const Candidate> candidates, std::span<const Clues> clues);

  // Whether the call's site has callees, and none of them was being recorded at the time.
  [[nodiscard]] bool misses_its_callees(const SentCall& call) const;
  // False if so few of the site's calls seem to go there that chance could explain them.
  [[nodiscard]] bool goes_to(std::uint32_t site, std::uint32_t callee) const;
  // A log of the service that serves nearly all of the site's calls, if one does.
  [[nodiscard]] const Callee* usual_callee(std::uint32_t site) const;
  // The callee that was paused when the call reached it, if one was. Then its request starts late, at a time
  // that is at best an estimate.
  [[nodiscard]] const Callee* paused_callee(const SentCall& call) const;

 private:
  struct Tally {
    double calls = 0;
    double elsewhere = 0;  // Those that no recorded request served.
  };
  // What one site has to do with one callee.
  struct Dealings {
    bool passes_ids = false;
    double covered = 0;  // How many of the site's calls fall in the callee's recording.
    double served = 0;
    bool is_used = false;
  };
  struct Site {
    std::vector<Nanos> lengths;  // Sorted.
    std::vector<Dealings> callees;
    Tally all;
    std::vector<Tally> by_length;
    boost::unordered_flat_map<std::uint64_t, double> served_by;  // By callee and endpoint.
  };
  struct Delays {
    DelayModel there;
    DelayModel back;
    DelayModel both;
    std::vector<double> endpoint_prior;
  };

  static double total_chance(std::span<const Candidate> candidates);
  [[nodiscard]] std::vector<std::uint32_t> requests_near(const SentCall& call, std::uint32_t callee) const;
  void add_options(const SentCall& call, std::uint32_t callee, Options& options) const;
  [[nodiscard]] double rarity_of(const SentCall& call, const Clues& clues) const;
  [[nodiscard]] bool meets_pause(const SentCall& call) const;
  [[nodiscard]] bool is_long(const SentCall& call) const;
  [[nodiscard]] double likelihood_of(const SentCall& call, const Clues& clues, double own) const;
  [[nodiscard]] double chance_of_elsewhere(const SentCall& call, double own, bool was_learned) const;

  std::vector<Callee> callees_;
  std::vector<Delays> delays_;  // By callee.
  std::vector<Site> sites_;
  bool has_learned_ = false;
  bool tells_lengths_apart_ = false;
};

}  // namespace longpole
