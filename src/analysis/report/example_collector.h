// Passes requests on to another sink, and keeps some of them whole: each endpoint's slowest, a few of every
// duration, and all of them while there are few. Every request is also counted in its duration band.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/report/duration_bands.h"
#include "model/forwarding_sink.h"
#include "model/request_timeline.h"
#include "model/snapshot_note.h"

namespace longpole {

// The request that set off a snapshot.
using FeaturedRequest = SnapshotNote::SlowRequest;

struct ExampleRequest {
  Request request;
  Nanos shift = 0;  // Where its recording begins, when pooled recordings are laid end to end.
  Path path;
  RequestTimeline timeline;
  std::vector<Annotation> annotations;
  bool is_featured = false;

  std::size_t priority = 0;  // If there is no room for all examples, those with the lowest values stay.

  [[nodiscard]] std::size_t bytes() const;
};

class ExampleCollector final : public ForwardingSink {
 public:
  static constexpr std::uint64_t kFewRequests = 3000;
  static constexpr std::size_t kSlowestKept = 64;
  static constexpr std::size_t kDefaultBytes = std::size_t{48} << 20;

  struct EndpointExamples {
    std::string name;
    DurationBands bands;
    std::vector<ExampleRequest> examples;
    std::vector<Nanos> slowest;        // Descending.
    std::vector<std::uint64_t> draws;  // The highest random draw so far in each duration band.
  };

  ExampleCollector(RequestSink& next, std::vector<FeaturedRequest> featured,
                   std::size_t max_bytes = kDefaultBytes)
      : ForwardingSink(next), featured_(std::move(featured)), max_bytes_(max_bytes) {}

  [[nodiscard]] bool wants_annotations() const override { return true; }
  void name_endpoint(EndpointId endpoint, std::string_view name) override;
  bool offer(const Request& request) override;
  RequestTimeline* wanted_timeline() override;
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;
  bool offer_partial(const Request& request) override;

  // Call once, at the end. It sets each example's priority, and sorts the examples slowest first.
  void close();
  EndpointExamples& examples_of(EndpointId endpoint);
  // Where each recording that had a request begins, in order.
  [[nodiscard]] const std::vector<Nanos>& shifts() const { return shifts_; }

 private:
  bool is_notable(EndpointExamples& kept, Nanos duration) const;
  void prioritize(EndpointExamples& kept) const;
  void make_room();

  std::vector<FeaturedRequest> featured_;
  std::size_t max_bytes_;
  std::deque<EndpointExamples> kept_;  // By EndpointId.
  std::uint64_t offered_ = 0;
  std::uint64_t records_searched_ = 0;
  std::uint64_t segments_walked_ = 0;
  std::size_t bytes_ = 0;
  std::uint32_t recording_ = 0;
  std::vector<Nanos> shifts_;
  Nanos latest_end_ = 0;

  // These describe the request that was last offered.
  bool next_wants_it_ = false;
  std::optional<ExampleRequest> wanted_;
};

}  // namespace longpole
