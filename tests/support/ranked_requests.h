// A fixture that ranks requests whose paths are given step by step.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "analysis/latency/endpoint_ranking.h"
#include "output/words/finding_words.h"

namespace longpole {

class RankedRequests : public testing::Test {
 public:
  struct Step {
    Kind kind = Kind::running;
    // Outermost first. Those that start with "lib" are not the user's, "f.func" is a closure of f, and
    // "f?" may be one of several.
    std::string frames;
    Nanos time = 0;
    Nanos slack = kForever;
    std::string waiter;  // If given, the request is here, waiting for a lock whose holder is at `frames`.
    WaitOn wait_on = WaitOn::unknown;
    std::uint32_t calls = 0;
    WaitOn held = WaitOn::mutex;
    std::string release;  // Where the holder gives it back.
  };

 protected:
  EndpointId endpoint(const std::string& name, std::vector<EndpointId> fallbacks = {});
  void add(int count, const std::vector<Step>& steps, EndpointId to = {}, bool by_chance = false);

  void start_the_rest_at_once() { are_simultaneous_ = true; }
  LatencyReport report() { return rank_endpoints(collector_, catalog_, std::nullopt, warnings_); }
  EndpointLatency worst() { return report().endpoints.at(0); }
  WordedFinding finding() { return word_finding(last_report_ = report(), {}, stacks_); }
  [[nodiscard]] std::vector<std::string> names(const std::vector<StackId>& frames) const;
  [[nodiscard]] int walked() const { return walked_; }
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }

 private:
  void SetUp() override { endpoint("GET /"); }
  StackId intern(const std::string& frames);

  StackTable stacks_;
  Warnings warnings_;
  RequestCatalog catalog_;
  LatencyCollector collector_{stacks_, warnings_};
  LatencyReport last_report_;
  std::uint64_t last_id_ = 0;
  int walked_ = 0;
  Nanos now_ = 0;
  bool are_simultaneous_ = false;
};

}  // namespace longpole
