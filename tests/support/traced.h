// Runs the Go passes over bytes in memory.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/latency/latency_report.h"
#include "runtimes/go/requests/request_tracer.h"

namespace longpole {

void feed_go_trace(std::string_view trace, std::unique_ptr<go::TracePass> pass, Warnings& warnings,
                   std::size_t chunk_size = 1 << 20);

// Every request of a trace, with its whole path. A path that does not tile its request fails the test.
class Traced final : private RequestSink {
 public:
  explicit Traced(std::string_view trace, go::TracerOptions options = {});

  // "kind function milliseconds" for each stretch of a path. Stretches under 0.05 ms are left out.
  [[nodiscard]] std::vector<std::string> path(std::size_t index = 0) const;
  // "endpoint milliseconds" for each request of a listed endpoint.
  [[nodiscard]] std::vector<std::string> listed() const;

  StackTable stacks;
  Warnings warnings;
  RequestCatalog catalog;
  std::vector<RequestDetail> requests;

 private:
  [[nodiscard]] bool wants_annotations() const override { return true; }
  bool offer(const Request& /*request*/) override { return true; }
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;
};

// What `latency --json` prints.
std::string latency_json_of(std::string_view trace, std::size_t chunk_size);

}  // namespace longpole
