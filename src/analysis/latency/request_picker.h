// Keeps the whole path of one request. It samples the others too, since they show which caller to blame.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/latency/latency_collector.h"
#include "analysis/latency/latency_report.h"
#include "model/request.h"

namespace longpole {

// With neither an id nor a sighting, the slowest request that has the given labels is picked, or if none has
// finished, the oldest.
struct WantedRequest {
  // The request as seen in another excerpt of the same stream, where it may have been unfinished. The times
  // are on the traced machine's clock.
  struct Sighting {
    Nanos start = 0;
    Nanos end = 0;
  };

  std::optional<RequestId> id;
  std::optional<Sighting> sighting;
  RequestLabels labels;  // An empty one matches any.
};

class RequestPicker final : public RequestSink {
 public:
  RequestPicker(WantedRequest wanted, const StackTable& stacks, std::size_t max_sample_bytes)
      : wanted_(std::move(wanted)), others_(stacks, unheeded_, max_sample_bytes) {}

  [[nodiscard]] bool wants_annotations() const override { return true; }
  void set_origin(Nanos origin) override { origin_ = origin; }

  void label_next(const RequestLabels& labels) override { labels_ = labels; }
  bool offer(const Request& request) override;
  bool offer_partial(const Request& request) override;
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;

  [[nodiscard]] bool has_requests(EndpointId endpoint) const { return longest_.contains(endpoint); }
  // Searches the listed endpoints, or only the one named. An id or a sighting also matches in unlisted ones.
  [[nodiscard]] std::optional<RequestDetail> pick(const RequestCatalog& catalog,
                                                  const std::optional<std::string>& only) const;

 private:
  [[nodiscard]] bool is_sighted(const Request& request) const;
  bool is_wanted(const Request& request);

  WantedRequest wanted_;
  Warnings unheeded_;
  LatencyCollector others_;
  // Who is to take the request that was offered last.
  bool is_for_others_ = false;
  bool is_candidate_ = false;
  RequestLabels labels_;  // Of the request that is being offered.
  Nanos origin_ = 0;

  // Which endpoints are listed is known only at the end, so each has a candidate.
  std::map<EndpointId, std::pair<bool, Nanos>> longest_;  // A finished request comes before any other.
  std::map<EndpointId, RequestDetail> candidates_;
};

}  // namespace longpole
