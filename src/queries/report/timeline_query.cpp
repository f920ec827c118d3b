#include "queries/report/timeline_query.h"

#include <fmt/format.h>

#include "base/text.h"
#include "queries/latency/request_replay.h"
#include "queries/memory/memory_query.h"

namespace longpole {
namespace {

// This many spans, plus as many activities and their arrows, make about 100 MB of JSON.
constexpr std::size_t kTimelineRoom = 150'000;
static_assert(kTimelineRoom <= PathPlan::kMostSlowest);
// The length of paths is only estimated before they are walked, so this many times the room's worth are.
constexpr std::size_t kRoomsWalked = 3;

using CollectionVisit = std::function<void(const Collection&, WallTime start, const std::string& source)>;

struct RequestVisit {
  std::function<PathPlan(const RequestReplay&)> plan;
  bool with_annotations = false;
  decltype(RecordVisitor::on_request) visit;
};

// Puts one file's collections on one clock, since each watch in a log counts from its own start.
class CollectionForwarder final : public MemorySink {
 public:
  CollectionForwarder(const CollectionVisit& visit, std::string source)
      : visit_(visit), source_(std::move(source)) {}

  void begin(const RuntimeTraits& /*runtime*/, std::optional<WallTime> start) override {
    start_ = start.value_or(WallTime{});
    if (!std::exchange(has_begun_, true)) first_start_ = start_;
  }
  void on_collection(const Collection& collection) override {
    Collection shifted = collection;
    shifted.time += static_cast<Nanos>(start_) - static_cast<Nanos>(first_start_);
    visit_(shifted, first_start_, source_);
    ++collections_;
  }
  void on_lost(Nanos /*time*/, std::uint64_t events) override { events_lost_ += events; }

  [[nodiscard]] std::uint64_t collections() const { return collections_; }
  [[nodiscard]] std::uint64_t events_lost() const { return events_lost_; }

 private:
  const CollectionVisit& visit_;
  std::string source_;
  bool has_begun_ = false;
  WallTime first_start_{};
  WallTime start_{};
  std::uint64_t collections_ = 0;
  std::uint64_t events_lost_ = 0;
};

// A file is read several times, and each reading repeats most of the warnings of the last.
void add_new_warnings(const Warnings& of_reading, Warnings& warnings) {
  warnings.add_all(of_reading.without(warnings));
}

void warn_of_shortening(std::span<const SelectedTimeline> timelines, Warnings& warnings) {
  std::vector<std::string> parts;
  const auto add_part = [&](auto left_out, std::string_view before, std::string_view noun,
                            std::string_view after) {
    std::uint64_t count = 0;
    for (const SelectedTimeline& timeline : timelines) count += timeline.*left_out;
    if (count > 0) parts.push_back(fmt::format("{}{}{}", before, counted(count, noun), after));
  };
  add_part(&SelectedTimeline::requests_left_out, "the fastest ", "request", "");
  add_part(&SelectedTimeline::steps_left_out, "the briefest ", "step", " of long paths");
  add_part(&SelectedTimeline::collections_left_out, "the oldest ", "collection", "");
  add_part(&SelectedTimeline::activities_left_out, "", "state", " of goroutines or threads");
  if (parts.empty()) return;
  warnings.add(Warning::export_shortened,
               fmt::format("{}; --format sqlite has every request and collection", fmt::join(parts, ", ")));
}

[[noreturn]] void explain_no_records(const Recordings& recordings, bool with_activity) {
  const std::string name = recordings.name();
  if (recordings.format() == Format::pprof) {
    throw Error(
        fmt::format("nothing to export: {} is a pprof profile, which has no events with a time, such as "
                    "requests and collections",
                    name),
        "Use --format pprof, folded or speedscope, or give a trace.");
  }
  const RuntimeTraits& runtime = recordings.traits();
  const std::string activity = fmt::format(", {}", runtime.activity_events);
  throw Error(
      fmt::format("nothing to export: {} has no events for complete requests ({}){} or collections ({})",
                  name, runtime.request_events, with_activity ? activity : "", runtime.collection_events),
      "Record the service while it has traffic: longpole latency TARGET --save FILE");
}

// Returns the number of requests and collections visited.
std::uint64_t visit_records(const Recordings& recordings, const LatencyQuery& query,
                            const RequestVisit& on_request, const CollectionVisit& on_collection,
                            StackTable& stacks, Warnings& warnings) {
  if (recordings.format() == Format::pprof) explain_no_records(recordings, false);
  const AnswerOr<RequestReplay> replay = RequestReplay::of(recordings, query, stacks);
  if (!replay && query.endpoint) replay.why_not().raise();

  std::uint64_t count = 0;
  Warnings of_collections;
  recordings.for_each(replay ? of_collections : warnings, [&](InputFile& input) {
    CollectionForwarder sink(on_collection, input.name());
    read_memory_events(input, {Allocations::off}, stacks, sink);
    count += sink.collections();
    if (sink.events_lost() > 0)
      input.warnings().add(Warning::events_lost, counted(sink.events_lost(), "event"));
  });
  if (!replay) return count;

  const FoundRequests& found = replay.value().found();
  replay.value().for_each(
      on_request.plan(replay.value()), on_request.with_annotations, warnings,
      [&](const RequestDetail& detail, std::uint64_t weight) {
        const auto pooled = found.pooled_files.find(detail.request.id.recording);
        on_request.visit(detail, weight, pooled == found.pooled_files.end() ? found.name : pooled->second);
      });
  add_new_warnings(of_collections, warnings);
  return count + replay.value().request_count();
}

}  // namespace

void read_records(const Recordings& recordings, const LatencyQuery& query, bool with_all_paths,
                  const RecordVisitor& visitor, StackTable& stacks, Warnings& warnings) {
  const auto plan = [&](const RequestReplay& replay) {
    return with_all_paths ? PathPlan() : replay.plan_in_proportion();
  };
  std::uint64_t without_path = 0;
  const auto on_request = [&](const RequestDetail& detail, std::uint64_t weight, const std::string& source) {
    without_path += weight == 0 ? 1 : 0;
    visitor.on_request(detail, weight, source);
  };
  const auto on_collection = [&](const Collection& collection, WallTime /*start*/,
                                 const std::string& source) { visitor.on_collection(collection, source); };
  if (visit_records(recordings, query, {plan, false, on_request}, on_collection, stacks, warnings) == 0)
    explain_no_records(recordings, false);
  if (without_path == 0) return;
  warnings.add(
      Warning::export_shortened,
      fmt::format("the paths of {}; multiply sums of segments by requests.weight, or give --all-paths",
                  counted(without_path, "request")));
}

std::vector<SelectedTimeline> select_timelines(const Recordings& recordings, const LatencyQuery& query,
                                               StackTable& stacks, Warnings& warnings) {
  const std::size_t room = kTimelineRoom / recordings.all().size();
  const auto plan = [&](const RequestReplay& replay) {
    return PathPlan::slowest(replay.path_costs(), kRoomsWalked * room);
  };
  std::vector<SelectedTimeline> timelines;
  std::size_t collections = 0;
  recordings.for_each_alone(warnings, [&](const Recordings& one) {
    TimelineSelection selection(one.name(), recordings.traits(), room, kTimelineRoom);
    const auto on_request = [&](const RequestDetail& detail, std::uint64_t weight,
                                const std::string& /*source*/) {
      weight > 0 ? selection.add(detail) : selection.leave_out_request();
    };
    const std::uint64_t records = visit_records(
        one, query, {plan, true, on_request},
        [&](const Collection& collection, WallTime start, const std::string& /*source*/) {
          selection.add(collection, start);
        },
        stacks, warnings);
    Warnings of_activity;
    if (one.is_trace())
      one.for_each(of_activity, [&](InputFile& input) {
        input.runtime_of_trace().read(input, {.activity = {{selection, stacks, of_activity}}});
      });
    // This warning is about shares of CPU time, which a timeline does not show.
    of_activity.remove(Warning::native_time_unsure);
    add_new_warnings(of_activity, warnings);

    SelectedTimeline timeline = selection.finish();
    if (records == 0 && timeline.activities.empty()) explain_no_records(one, true);
    collections += timeline.collections.size();
    timelines.push_back(std::move(timeline));
    if (collections <= 2 * kTimelineRoom) return;
    keep_newest_collections(timelines, kTimelineRoom);
    collections = kTimelineRoom;
  });
  keep_newest_collections(timelines, kTimelineRoom);
  warn_of_shortening(timelines, warnings);
  return timelines;
}

}  // namespace longpole
