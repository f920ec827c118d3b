// Requests, as a runtime hands them to an analysis.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/host_evidence.h"
#include "model/path.h"
#include "model/replica.h"

namespace longpole {

enum class EndpointId : std::uint32_t {};
// For a request whose route the trace does not show, since it began earlier.
inline constexpr EndpointId kUnknownEndpoint{~std::uint32_t{0}};

// The same on every run over the same trace: "497" for a task, "497-3" for the third request that
// goroutine 497 served, and "497-0" for the one that it was in when the trace began. Among several
// recordings, "497@c0ffee" says which.
struct RequestId {
  static constexpr std::uint64_t kBeforeTheFirst = ~std::uint64_t{0};  // As an ordinal.

  std::uint64_t subject = 0;
  std::uint64_t ordinal = 0;
  std::uint32_t recording = 0;

  bool operator==(const RequestId&) const = default;

  [[nodiscard]] std::string to_string() const;
  static std::optional<RequestId> parse(std::string_view text);
};

struct Request {
  EndpointId endpoint{};
  RequestId id;
  Nanos start = 0;
  Nanos end = 0;
  // Only a sample or a preemption showed its handler, so others like it may have gone unnamed.
  bool named_by_chance = false;
  ReplicaId replica{};
  // It looks like a background job so far, and its endpoint may end up unlisted.
  bool is_background = false;
  // An estimate of how long it waited in the kernel while the process was stopped. `start` includes that.
  Nanos unseen = 0;

  // The rest is for a request that the trace holds only part of. `start` and `end` are those of that part.
  bool began_earlier = false;
  bool is_unfinished = false;
  bool may_await_event = false;  // It waits as a long poll would, or for its client.
  StackId waits_at{};

  [[nodiscard]] Nanos duration() const { return end - start; }
};

// What a person may know a request by. They can hold private data, so only --request shows them.
struct RequestLabels {
  std::string trace_id;  // The W3C id, in lower case.
  std::string url_path;
};

// Something the service's own code said about a request.
struct Annotation {
  enum class Type : std::uint8_t { region, task, log };

  Type type = Type::log;
  Nanos start = 0;
  Nanos end = 0;
  ActorId actor{};
  std::string name;  // A log's category.
  std::string message;
};

std::string_view name_of(Annotation::Type type);

// What showed the listed requests.
struct RequestSigns {
  bool tasks = false;
  bool http = false;
};

struct RequestTimeline;

class RequestSink {
 public:
  RequestSink() = default;
  RequestSink(const RequestSink&) = delete;
  RequestSink& operator=(const RequestSink&) = delete;
  virtual ~RequestSink() = default;

  [[nodiscard]] virtual bool wants_annotations() const { return false; }

  // Where time zero is on the traced machine's own clock. Comes before any request.
  virtual void set_origin(Nanos /*origin*/) {}
  // The same on the wall clock, if the trace has one. Comes once for each recording.
  virtual void set_wall_start(std::optional<WallTime> /*start*/) {}
  // Comes before the endpoint's first request, for a sink that cannot wait for the catalog.
  virtual void name_endpoint(EndpointId /*endpoint*/, std::string_view /*name*/) {}

  // Comes just before offer(), where the trace has them.
  virtual void label_next(const RequestLabels& /*labels*/) {}

  // Sees every complete request. Only if it returns true is the path walked, and take() called next.
  virtual bool offer(const Request& request) = 0;
  virtual void take(const Request& request, const Path& path, std::vector<Annotation> annotations) = 0;
  // Called for each request that is walked. A timeline that it returns is filled in before take().
  virtual RequestTimeline* wanted_timeline() { return nullptr; }

  // If true, each finished call is offered, whether or not a path has it, and taken if that returns true. A
  // call may come again, with a later end. Where requests have labels, it comes after its request's.
  [[nodiscard]] virtual bool wants_calls() const { return false; }
  virtual bool offer_call(Nanos /*began*/) { return false; }
  virtual void take_call(const OutgoingCall& /*call*/) {}

  // Like offer(), for a request that began before an unbroken stretch of the trace, or is unfinished where
  // the stretch ends.
  virtual bool offer_partial(const Request& /*request*/) { return false; }
  // Comes after all of the stretch's requests.
  virtual void end_stretch(Nanos /*from*/, Nanos /*until*/) {}

  // A request that has been running for this long is shown about once a second, as if it ended then.
  [[nodiscard]] virtual Nanos overdue_after() const { return kForever; }
  virtual void note_overdue(const Request& /*so_far*/) {}
};

struct Endpoint {
  std::string name;
  bool listed = false;  // Background jobs and the steps of requests are not.
  // Where this endpoint's requests are counted when they leave no sign of their handler.
  std::vector<EndpointId> fallbacks;
  bool is_job = false;  // It is unlisted because the service also serves requests.
};

// A runtime's pool of threads, at the moment when the most work waited for it.
struct PoolPeak {
  std::uint64_t queued = 0;
  std::uint64_t threads = 0;

  auto operator<=>(const PoolPeak&) const = default;
};

// A time in which the whole process stood still, so that a request which came in it shows only afterwards.
struct ProcessPause {
  Nanos start = 0;
  Nanos end = 0;
  std::vector<Link> chain;  // What such a request would have on its path.
};

// What is known about a trace's requests only once it has all been read.
struct RequestCatalog {
  std::vector<Endpoint> endpoints;  // By EndpointId.
  RequestSigns signs{.http = true};
  std::uint64_t partial_requests = 0;
  PoolPeak pool;
  HostReport host;
  std::string
      unknown_server;  // A function that seems to serve requests, in a way that longpole cannot follow.
  std::vector<ProcessPause> pauses;  // The longer ones, by their ends. Only for a sink that wants calls.
};

}  // namespace longpole
