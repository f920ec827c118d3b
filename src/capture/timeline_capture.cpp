#include "capture/timeline_capture.h"

#include <fmt/format.h>

#include "base/text.h"
#include "capture/activity_capture.h"
#include "capture/memory_capture.h"
#include "capture/request_replay.h"

namespace longpole {
namespace {

// With as many activities and their arrows, about 100 MB of JSON.
constexpr std::size_t kTimelineRoom = 150'000;

class CollectionForwarder final : public MemorySink {
 public:
  explicit CollectionForwarder(std::function<void(const Collection&)> visit) : visit_(std::move(visit)) {}

  void begin(Runtime /*runtime*/, std::optional<WallTime> /*start*/) override {}
  void on_collection(const Collection& collection) override { visit_(collection); }

 private:
  std::function<void(const Collection&)> visit_;
};

[[noreturn]] void explain_no_records(const Recordings& recordings, bool with_activity) {
  const std::string name = recordings.name();
  if (recordings.kind() == RecordingKind::pprof) {
    throw Error(
        fmt::format("nothing to export: {} is a pprof profile, which has no events with a time, such as "
                    "requests and collections",
                    name),
        "Use --format pprof, folded or speedscope, or give a trace.");
  }
  const bool is_go = recordings.kind() == RecordingKind::go_trace;
  const char* activity =
      is_go ? ", goroutine states" : ", stack samples (Microsoft-DotNETCore-SampleProfiler)";
  throw Error(
      fmt::format("nothing to export: {} has no events for complete requests ({}){} or collections ({})",
                  name, is_go ? "trace tasks or net/http" : "Microsoft.AspNetCore.Hosting",
                  with_activity ? activity : "", is_go ? "GCBegin" : "GCStart"),
      "Record the service while it has traffic: longpole latency TARGET --save FILE");
}

// Returns how many there were. Each reading would repeat the warnings of the last.
std::uint64_t visit_records(const Recordings& recordings, const LatencyQuery& query, bool with_annotations,
                            const RecordVisitor& visitor, StackTable& stacks, Warnings& warnings) {
  if (recordings.kind() == RecordingKind::pprof) explain_no_records(recordings, false);
  const MaybeRequests requests(recordings, query, stacks);
  if (requests.error && query.endpoint) throw Error(*requests.error);

  std::uint64_t count = 0;
  Warnings repeated;
  recordings.for_each(requests.replay ? repeated : warnings, [&](Input& input) {
    CollectionForwarder sink([&](const Collection& collection) {
      ++count;
      visitor.on_collection(collection, input.name());
    });
    read_memory_events(input, {Allocations::off}, stacks, {sink});
  });
  if (!requests.replay) return count;

  const FoundRequests& found = requests.replay->found();
  requests.replay->for_each(with_annotations, warnings, [&](const RequestDetail& detail) {
    const auto pooled = found.pooled_files.find(detail.request.id.recording);
    visitor.on_request(detail, pooled == found.pooled_files.end() ? found.name : pooled->second);
  });
  return count + requests.replay->request_count();
}

}  // namespace

void read_records(const Recordings& recordings, const LatencyQuery& query, const RecordVisitor& visitor,
                  StackTable& stacks, Warnings& warnings) {
  if (visit_records(recordings, query, false, visitor, stacks, warnings) == 0)
    explain_no_records(recordings, false);
}

std::vector<SelectedTimeline> select_timelines(const Recordings& recordings, const LatencyQuery& query,
                                               StackTable& stacks, Warnings& warnings) {
  const Runtime runtime = recordings.kind() == RecordingKind::go_trace ? Runtime::go : Runtime::dotnet;
  std::vector<SelectedTimeline> timelines;
  recordings.for_each_alone(warnings, [&](const Recordings& one) {
    TimelineSelection selection(one.name(), runtime, kTimelineRoom / recordings.all().size());
    const auto add = [&](const auto& record, const std::string& /*source*/) { selection.add(record); };
    const std::uint64_t records = visit_records(one, query, true, {add, add}, stacks, warnings);
    Warnings repeated;
    if (one.is_trace())
      one.for_each(repeated, [&](Input& input) { read_activity(input, stacks, selection); });

    SelectedTimeline timeline = selection.finish();
    if (records == 0 && timeline.activities.empty()) explain_no_records(one, true);
    if (timeline.requests_left_out + timeline.activities_left_out > 0) {
      warnings.add(
          Warning::export_shortened,
          fmt::format("the fastest {}, and {} of goroutines or threads; --format sqlite has every request",
                      counted(timeline.requests_left_out, "request"),
                      counted(timeline.activities_left_out, "state")));
    }
    timelines.push_back(std::move(timeline));
  });
  return timelines;
}

}  // namespace longpole
