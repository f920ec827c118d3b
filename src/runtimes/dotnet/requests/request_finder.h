// Pairs the start of each ASP.NET Core request with its stop, and hands the complete ones to a sink.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/tracing_report.h"
#include "runtimes/dotnet/requests/hung_child.h"
#include "runtimes/dotnet/requests/route_table.h"
#include "runtimes/dotnet/requests/unfinished_requests.h"
#include "runtimes/dotnet/walk/path_walker.h"
#include "runtimes/dotnet/walk/recent_map.h"

namespace longpole::dotnet {

struct RequestCounts {
  std::uint64_t started = 0;
  std::uint64_t with_id = 0;
  std::uint64_t complete = 0;
  std::uint64_t partial = 0;

  std::uint64_t streams = 0;         // Counted as neither complete nor partial.
  std::uint64_t unrouted = 0;        // Complete requests that matched no route.
  std::uint64_t changed_thread = 0;  // Complete requests that ended on another thread.
  std::uint64_t arrived_unseen = 0;  // Complete requests that arrived at some time in a long stall.
};

class RequestFinder {
 public:
  // At this many open requests, only the endpoint and start of the older half are kept.
  static constexpr std::size_t kMaxOpen = 50'000;
  // At this many of those, all are dropped and counted as partial.
  static constexpr std::size_t kMaxOld = 1'000'000;
  static constexpr std::size_t kMaxPathBytes = 512;
  // The limit on a request's pending awaits. Past it, the older half are not searched for one that hung.
  static constexpr std::size_t kMaxAwaits = 256;
  // Past this many gaps, the two oldest become one.
  static constexpr std::size_t kMaxGaps = 10'000;

  RequestFinder(History& history, RequestSink& sink, Warnings& warnings)
      : history_(history),
        sink_(sink),
        warnings_(warnings),
        walker_(history, warnings),
        hung_children_(history),
        routes_(warnings) {}

  void on_start(StepId step, std::string method, std::string path);
  void on_routed(std::uint64_t activity, std::string_view values);
  void on_connection_header(std::uint64_t activity, std::string_view value);
  void on_template(std::uint64_t activity, std::string_view route_template);
  void on_response(std::uint64_t activity, std::string_view status, std::string_view content_type,
                   std::string_view trace_id);
  void on_await(StepId step);
  void on_streaming_method(std::uint64_t activity);
  // Takes an await_end or a block_end.
  void on_resumed(StepId step);
  void on_timed_out(StepId await_begin);
  void on_stop(StepId step);
  // Empty if the request is not open.
  [[nodiscard]] std::span<const StepId> awaits_of(std::uint64_t activity) const;
  // A number for the endpoint of a request that is open or waits to be walked, and zero for any other.
  [[nodiscard]] std::uint64_t endpoint_number(std::uint64_t activity) const;

  // Complete requests wait for this, so that later events can still help to explain them.
  void walk_finished();
  [[nodiscard]] bool is_open(std::uint64_t activity) const { return open_.find(activity) != nullptr; }
  [[nodiscard]] bool has_finished() const { return !finished_.empty(); }

  // A request is partial if it spent half of its time in stalls that longpole may have caused.
  void begin_own_stall(Nanos time);
  void end_own_stall(Nanos time);

  // A request that overlaps a gap is partial. The gap may be noted at any time before the request stops.
  void note_gap(Nanos from, Nanos until);
  // From here on, only requests inside this window are complete.
  void open_window(TracedWindow window);
  // Visits the requests that began in this time and are still open, but for streams and those that span a
  // gap.
  void for_each_unfinished(Nanos from, Nanos until, const OpenRequestVisitor& visit);
  EndpointId endpoint_named(std::string_view name);
  // Stops without a start count as having begun then.
  void begin_stretch(Nanos time) { stretch_start_ = time; }
  [[nodiscard]] Nanos last_stop() const { return last_stop_; }
  void finish(RequestCatalog& catalog);

  [[nodiscard]] const RequestCounts& counts() const { return counts_; }
  // Requests that were still running at the end of a window, and had been for half of it.
  [[nodiscard]] std::uint64_t outlasted_windows() const { return outlasted_windows_; }

  [[nodiscard]] bool spans_gap(Nanos from, Nanos until) const;

 private:
  struct Open {
    std::uint64_t number = 0;
    Nanos started = 0;
    ThreadId thread{};
    StepId start{};
    StepId last_resumed{};
    std::string method;
    std::string path;
    std::optional<EndpointId> endpoint;
    std::vector<StepId> awaits;
    std::optional<bool> is_stream;  // Known once the request has a response.
    std::string trace_id;
    bool has_template = false;
    bool asks_for_upgrade = false;
  };

  struct Old {
    std::uint64_t number = 0;
    Nanos started = 0;
    EndpointId endpoint{};
  };

  struct Finished {
    Request request;
    RequestSteps steps;
    RequestLabels labels;
    bool is_routed = false;
    bool changed_thread = false;
    bool arrived_unseen = false;
  };
  struct Streams {
    std::uint64_t count = 0;
    bool are_usual = false;  // The last successful response was a stream, so the next probably is.
    bool are_all = false;
  };

  // Null if another request without an id is open.
  bool has_already_stopped(const Step& start);
  Open* open_without_id();
  Open& open_with_id(std::uint64_t activity);
  void shrink_older_half();
  void show_calls(const RequestSteps& request);
  void end_late(EndpointId endpoint, StepId stop);
  void name_new_endpoints();
  void on_stop_without_id(StepId step);
  void complete(Open& open, StepId stop);
  [[nodiscard]] bool is_mostly_stalled(Nanos from, Nanos until) const;
  [[nodiscard]] bool is_whole(const Open& open, Nanos from, Nanos until) const;
  EndpointId endpoint_of(const Open& open);
  bool is_stream(const Open& open);
  void leave_out(EndpointId stream);
  void close_window();
  void warn_of_streams();

  History& history_;
  RequestSink& sink_;
  Warnings& warnings_;
  PathWalker walker_;
  HungChildFinder hung_children_;
  RouteTable routes_;
  std::size_t endpoints_named_ = 0;
  RecentMap<std::uint64_t, Open> open_;  // By activity.
  boost::unordered_flat_map<std::uint64_t, Old> old_;
  Nanos stretch_start_ = 0;
  Nanos last_stop_ = 0;
  boost::unordered_flat_set<std::uint64_t> unpaired_stops_;  // The activities of recent ones.
  Nanos last_unpaired_stop_ = 0;
  // Without activity ids, a stop can be paired only with a request that overlapped no other.
  std::optional<Open> alone_;
  std::uint64_t open_without_id_ = 0;
  std::map<Nanos, Nanos> gaps_;  // From start to end. None overlap.
  std::deque<std::pair<Nanos, Nanos>> own_stalls_;
  std::vector<Finished> finished_;
  boost::unordered_flat_map<std::uint64_t, EndpointId> finished_endpoints_;  // By activity.
  std::map<EndpointId, Streams> streams_;
  std::set<EndpointId> never_upgraded_;  // Some proxies ask for an upgrade in every request.
  std::optional<TracedWindow> window_;
  std::uint64_t outlasted_windows_ = 0;
  RequestCounts counts_;
};

}  // namespace longpole::dotnet
