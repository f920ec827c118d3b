// Finds the requests that break a latency rule, as they end or while they are still running. It also passes
// each finished request to a RequestMeter.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/request.h"
#include "recorder/server/request_meter.h"
#include "recorder/settings.h"
#include "recorder/triggers/endpoint_check.h"
#include "recorder/triggers/trigger.h"

namespace longpole {

class LatencyWatch final : public RequestSink {
 public:
  struct Findings {
    std::optional<Trigger> worst;
    std::uint64_t count = 0;
  };

  explicit LatencyWatch(const TriggerRules& rules, RequestMeter* meter = nullptr,
                        EndpointCheck* check = nullptr)
      : rules_(rules), meter_(meter), check_(check) {}

  [[nodiscard]] bool is_needed() const { return meter_ != nullptr || rules_.least_latency() != kForever; }

  void set_origin(Nanos origin) override { origin_ = origin; }
  void name_endpoint(EndpointId endpoint, std::string_view name) override;
  bool offer(const Request& request) override;
  void take(const Request& /*request*/, const Path& /*path*/,
            std::vector<Annotation> /*annotations*/) override {}
  [[nodiscard]] Nanos overdue_after() const override { return rules_.least_latency(); }
  void note_overdue(const Request& so_far) override { follow_overdue(so_far, false); }
  bool offer_partial(const Request& request) override;

  // What was found since the last call.
  Findings take_findings();

 private:
  static constexpr std::size_t kMaxOverdue = 100'000;

  struct Watched {
    std::string name;

    Nanos limit = kForever;
    bool has_own_limit = false;
    std::string label;
    bool was_listed = false;
  };
  struct Overdue {
    Nanos first_seen = 0;
    bool was_reported = false;
  };

  void follow_overdue(const Request& so_far, bool trace_has_ended);
  void report(const Request& request);

  const TriggerRules& rules_;
  RequestMeter* meter_;
  EndpointCheck* check_;
  Nanos origin_ = 0;
  std::vector<Watched> endpoints_;  // By EndpointId.

  std::map<std::pair<std::uint64_t, std::uint64_t>, Overdue> overdue_;
  Findings findings_;
};

}  // namespace longpole
