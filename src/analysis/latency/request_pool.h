// Passes the requests of several recordings to one sink, as if they were one recording's.
//
// Endpoints are joined by name. A request that is in two overlapping snapshots is recognised by its start and
// end on the machine's own clock, and counts once.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/warnings.h"
#include "model/forwarding_sink.h"

namespace longpole {

class RequestPool final : public ForwardingSink {
 public:
  static constexpr std::size_t kMaxEndpoints = 3000;
  // Past this many requests, those of earlier recordings are forgotten. If recordings come in time order, the
  // forgotten ones overlap no later recording.
  static constexpr std::size_t kMaxRemembered = 2'000'000;

  RequestPool(RequestSink& sink, Warnings& warnings, std::size_t max_remembered = kMaxRemembered)
      : ForwardingSink(sink), warnings_(warnings), max_remembered_(max_remembered) {}

  // Applies to the recordings that follow.
  void set_replica(ReplicaId replica) { replica_ = replica; }
  // Call after each recording. Returns the tag that its requests' ids carry.
  std::uint32_t end_recording(const RequestCatalog& catalog);
  [[nodiscard]] RequestCatalog catalog() const;

  void set_origin(Nanos origin) override;
  void name_endpoint(EndpointId endpoint, std::string_view name) override;
  bool offer(const Request& request) override;
  bool offer_partial(const Request& request) override { return next().offer_partial(pooled(request)); }
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;

 private:
  [[nodiscard]] Request pooled(Request request) const;

  Warnings& warnings_;
  std::size_t max_remembered_;
  std::vector<Endpoint> endpoints_;
  std::map<std::string, EndpointId, std::less<>> ids_;
  std::vector<bool> were_jobs_;  // By endpoint: whether some recording took it for a background job.
  RequestSigns signs_;
  std::uint64_t partial_requests_ = 0;
  PoolPeak pool_;
  HostReport host_;
  boost::unordered_flat_set<std::uint32_t> tags_;
  boost::unordered_flat_set<std::uint64_t> earlier_;

  // These describe the recording being read.
  Nanos origin_ = 0;
  std::uint32_t tag_ = 0;
  ReplicaId replica_{};
  std::vector<EndpointId> pooled_ids_;
  std::vector<std::uint64_t> seen_;
};

}  // namespace longpole
