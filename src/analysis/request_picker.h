// Keeps the whole path of one request: the one with a given id, or else the slowest.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/latency_report.h"
#include "model/request.h"

namespace longpole {

class RequestPicker final : public RequestSink {
 public:
  explicit RequestPicker(std::optional<RequestId> wanted) : wanted_(wanted) {}

  [[nodiscard]] bool wants_annotations() const override { return true; }
  bool offer(const Request& request) override;
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;

  [[nodiscard]] bool has_requests(EndpointId endpoint) const { return longest_.contains(endpoint); }
  // Among the listed endpoints, or in the one named. An id is found in any.
  [[nodiscard]] std::optional<RequestDetail> pick(const RequestCatalog& catalog, const StackTable& stacks,
                                                  const std::optional<std::string>& only) const;

 private:
  std::optional<RequestId> wanted_;
  // Which endpoints are listed is known only at the end, so each has a candidate.
  std::map<EndpointId, Nanos> longest_;
  std::map<EndpointId, RequestDetail> candidates_;
};

}  // namespace longpole
