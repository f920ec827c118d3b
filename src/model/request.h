// Requests, as a runtime hands them to an analysis.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/path.h"
#include "model/replica.h"

namespace longpole {

enum class EndpointId : std::uint32_t {};

// The same on every run over the same trace: "497" for a task, "497-3" for the third request that
// goroutine 497 served. Among several recordings, "497@c0ffee" says which.
struct RequestId {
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

enum class RequestOrigin : std::uint8_t { task, subtask, http };

inline constexpr std::size_t kRequestOrigins = 3;
// With more than this many HTTP requests per task, the tasks are taken to be background jobs, and not
// marks of those requests.
inline constexpr std::uint64_t kHttpPerBackgroundTask = 10;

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
  // Comes before the endpoint's first request, for a sink that cannot wait for the catalog.
  virtual void name_endpoint(EndpointId /*endpoint*/, std::string_view /*name*/, RequestOrigin /*origin*/) {}

  // Comes just before offer(), where the trace has them.
  virtual void label_next(const RequestLabels& /*labels*/) {}

  // Sees every complete request. Only if it returns true is the path walked, and take() called next.
  virtual bool offer(const Request& request) = 0;
  virtual void take(const Request& request, const Path& path, std::vector<Annotation> annotations) = 0;
  // Called for each request that is walked. A timeline that it returns is filled in before take().
  virtual RequestTimeline* wanted_timeline() { return nullptr; }

  // A request that has been running for this long is passed to offer_unfinished() as if it ended
  // now: about once a second, and once more where the trace ends. Only that last call may return
  // true, and take() then follows.
  [[nodiscard]] virtual Nanos overdue_after() const { return kForever; }
  virtual bool offer_unfinished(const Request& /*so_far*/, bool /*trace_has_ended*/) { return false; }
};

struct Endpoint {
  std::string name;
  RequestOrigin origin = RequestOrigin::task;
  // A trace can hold tasks and HTTP requests for the same work; only one set is listed.
  bool listed = false;
  // Where this endpoint's requests are counted when they leave no sign of their handler.
  std::vector<EndpointId> fallbacks;
};

// A runtime's pool of threads, at the moment when the most work waited for it.
struct PoolPeak {
  std::uint64_t queued = 0;
  std::uint64_t threads = 0;

  auto operator<=>(const PoolPeak&) const = default;
};

// What is known about a trace's requests only once it has all been read.
struct RequestCatalog {
  std::vector<Endpoint> endpoints;  // By EndpointId.
  RequestOrigin listed_origin = RequestOrigin::task;
  std::uint64_t partial_requests = 0;
  PoolPeak pool;
};

}  // namespace longpole
