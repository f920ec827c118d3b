// Passes a service's requests on with their paths continued: where a path waits for a call that was matched,
// it runs through the request that served that call.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "analysis/downstream/service_graph.h"
#include "model/forwarding_sink.h"

namespace longpole {

class PathSplicer final : public ForwardingSink {
 public:
  // `stacks` is the table that the first service's requests are read into. It adopts the callees' stacks.
  PathSplicer(const ServiceGraph& graph, StackTable& stacks, RequestSink& next);

  void set_origin(Nanos origin) override;
  RequestTimeline* wanted_timeline() override { return timeline_ = next().wanted_timeline(); }
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;

 private:
  // A request in one of the logs.
  struct Place {
    std::size_t log = 0;
    RequestId id;

    bool operator==(const Place&) const = default;
  };
  // What a call leads to. The path is on the callee's clock, and is empty unless the call can be followed.
  struct Continuation {
    CallMatch match;
    Path path;
  };
  class Writer;

  [[nodiscard]] std::optional<std::size_t> log_of(const Request& request) const;
  // `sources`, if given, gets the index in `path` of each segment of the result.
  Path splice(const Path& path, Place place, Nanos open_at, std::vector<std::size_t>* sources);
  Continuation continue_call(std::size_t log, const OutgoingCall& call, bool is_open);
  void write_onward(Writer& writer, const OutgoingCall& call, const Link& wait, const Continuation& onward);
  // With its own calls followed. Empty if it was not kept, or would lead in a circle.
  Path path_of(std::size_t log, std::size_t number);
  void adopt_links(std::span<Link> links, ServiceId service) const;
  Path stored_path_of(const TrafficLog& log, const IncomingRequest& request);

  const ServiceGraph& graph_;
  StackTable& stacks_;
  std::vector<StackTable::Adoption> adoptions_;  // By service.
  Nanos origin_ = 0;
  RequestTimeline* timeline_ = nullptr;
  std::size_t segments_read_ = 0;
  std::vector<Place> on_the_way_;  // The requests whose paths are being spliced, outermost first.
};

}  // namespace longpole
