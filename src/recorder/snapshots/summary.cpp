#include "recorder/snapshots/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/size.h"
#include "base/text.h"
#include "host/process.h"
#include "output/json/footprint_json.h"
#include "output/json/json.h"
#include "output/json/latency_json.h"
#include "output/json/memory_json.h"
#include "output/text/latency_text.h"
#include "output/text/memory_text.h"
#include "output/text/waterfall.h"
#include "output/words/cause_words.h"
#include "output/words/finding_words.h"
#include "output/words/memory_finding_words.h"
#include "recording/host_file.h"
#include "recording/process_json.h"

namespace longpole {
namespace {

// A longer path is left out, as it would be larger than the snapshot. `latency --request` still draws it.
constexpr std::size_t kMaxSegments = 2000;
constexpr std::size_t kMaxEndpoints = 20;
constexpr std::size_t kMaxMemoryRows = 20;

struct Finding {
  std::string words;
  bool is_recorded = true;
  std::string kind;
  std::string function;
  std::string service;  // Set if the cause lies in a downstream target.
};

Finding not_recorded(std::string_view why) {
  return {fmt::format("cause not recorded: {}", why), false};
}

Finding find_in_request(const SlowRequestSighting& slow, const SnapshotCoverage& coverage,
                        const Diagnosis& diagnosis, const StackTable& stacks) {
  if (slow.request.start < coverage.from && !diagnosis.offender) {
    return not_recorded("the request began before the snapshot does; raise --keep or --max-memory");
  }
  const char* advice = coverage.level == Level::full ? "" : "; --detail full records more";
  if (!diagnosis.offender || diagnosis.offender_parts.empty()) {
    return not_recorded(fmt::format("the snapshot does not have this request's path{}", advice));
  }
  const SlowRequest::Part& part = diagnosis.offender_parts.front();
  const std::string time = fmt::format("{} of {}", format_duration(part.time),
                                       format_duration(diagnosis.offender->request.duration()));
  if (part.blame.kind == Kind::other)
    return not_recorded(fmt::format("{} is not explained by the recorded events{}", time, advice));
  if (part.blame.is_guess()) {
    return not_recorded(fmt::format("{} was computation with no sample, near {}{}", time,
                                    place(stacks, part.blame.frame), advice));
  }
  return {fmt::format("it lost {} because {}", time, blame_clause(part.blame, stacks, *coverage.runtime)),
          true, std::string(name_of(part.blame.kind)), part.blame.function,
          part.blame.service() == ServiceId::own ? "" : stacks.service(part.blame.service()).source};
}

Finding blame_allocation(StackId frame, const std::string& words, const StackTable& stacks) {
  if (frame == StackId::none) return not_recorded("the collections in the snapshot have no stack");
  return {place(stacks, frame) + " " + words, true, "allocation", std::string(function_label(stacks, frame))};
}

// Nothing if the answer about memory as a whole finds no fault.
std::optional<Finding> find_in_memory(const Diagnosis& diagnosis, const StackTable& stacks) {
  using enum MemoryFinding::Basis;
  if (!diagnosis.memory) return std::nullopt;
  const MemoryReport& report = diagnosis.memory->report;
  const MemoryFinding::Basis basis = report.finding.basis;
  if (basis == steady || basis == unknown || basis == churn) return std::nullopt;
  const bool is_of_heap = basis == heap_growth || basis == spike;
  return Finding{word_memory_finding(report, {}, stacks).text,
                 !is_of_heap || report.finding.blamed != StackId::none,
                 is_of_heap ? "allocation" : std::string(name_of(basis)),
                 std::string(stacks.name(report.finding.blamed))};
}

// The heap profile is tried first: it shows who keeps the bytes, though it lags. GC triggers are up to date,
// but only show who was allocating at the time.
Finding find_in_heap(const Diagnosis& diagnosis, const StackTable& stacks) {
  const std::vector<TriggerRow> triggers =
      diagnosis.memory ? diagnosis.memory->report.gc_triggers : std::vector<TriggerRow>();
  std::uint64_t rise = 0;
  for (const TriggerRow& row : triggers) rise += row.reason == GcReason::induced ? 0 : row.heap_rise;
  if (const auto& growth = diagnosis.heap_growth; growth && !growth->retained.empty()) {
    const RetainedRow& row = growth->retained.front();
    if (row.samples >= 8 && row.bytes >= rise / 10) {
      return blame_allocation(
          row.blamed,
          fmt::format(
              "allocated {} of what the heap has gained since recording began ({}, at an earlier collection)",
              percent(row.share), format_bytes(row.bytes)),
          stacks);
    }
  }
  // Where allocations are sampled, the samples are fairer than the triggers.
  const bool has_samples = diagnosis.memory && diagnosis.memory->report.runtime->has_allocation_samples;
  if (const std::optional<Finding> whole = find_in_memory(diagnosis, stacks);
      whole && (rise == 0 || (has_samples && (whole->is_recorded || diagnosis.memory->report.finding.rise))))
    return *whole;
  if (rise == 0)
    return not_recorded(
        "no collection in the snapshot saw the heap rise; longpole memory --leaks on the service can tell");
  const TriggerRow& row = *std::ranges::max_element(triggers, {}, [](const TriggerRow& each) {
    return each.reason == GcReason::induced ? 0 : each.heap_rise;
  });
  return blame_allocation(row.blamed,
                          fmt::format("set off the collections at which the heap rose by {}, of {} in all",
                                      format_bytes(row.heap_rise), format_bytes(rise)),
                          stacks);
}

Finding find_in_collections(const Diagnosis& diagnosis, const StackTable& stacks) {
  if (!diagnosis.memory || diagnosis.memory->report.gc_triggers.empty())
    return not_recorded("the snapshot has no collection");
  const MemoryReport& report = diagnosis.memory->report;
  const TriggerRow& row = report.gc_triggers.front();
  return blame_allocation(row.blamed,
                          fmt::format("{} {} of {}", row.reason == GcReason::induced ? "forced" : "set off",
                                      with_commas(row.count), counted(report.collections, "collection")),
                          stacks);
}

Finding find_in_latency(const Diagnosis& diagnosis, const StackTable& stacks) {
  if (!diagnosis.latency) return not_recorded("the snapshot has no complete request");
  const WordedFinding worded = word_finding(diagnosis.latency->report,
                                            {.runtime = &diagnosis.latency->found.runtime->traits()}, stacks);
  if (worded.finding.basis == LatencyFinding::Basis::typical || worded.blame == nullptr)
    return {worded.text, false};
  return {worded.text, true, std::string(name_of(worded.blame->kind)), worded.blame->function,
          std::string(worded.service)};
}

// A stop lengthens whatever was under way, so a tail around it would blame code that is not at fault.
Finding find_in_stall(const Diagnosis& diagnosis, const StackTable& stacks) {
  if (diagnosis.latency && diagnosis.latency->report.has_backlog()) return find_in_latency(diagnosis, stacks);
  return not_recorded(
      "the snapshot has the seconds before the stall; look for a stop by a signal, a debugger or a frozen "
      "container, for swapping, or for a long pause of the runtime");
}

Finding find_cause(const Trigger& trigger, const SnapshotCoverage& coverage, const Diagnosis& diagnosis,
                   const StackTable& stacks) {
  // A request that is stuck, or in a queue, is explained by all that share its lot.
  if (trigger.slow && diagnosis.latency &&
      std::ranges::any_of(diagnosis.latency->report.endpoints, [&](const EndpointLatency& each) {
        return each.name == trigger.slow->endpoint && each.unfinished && !each.unfinished->causes.empty();
      }))
    return find_in_latency(diagnosis, stacks);
  if (trigger.slow) return find_in_request(*trigger.slow, coverage, diagnosis, stacks);
  if (diagnosis.is_about_memory && trigger.kind != TriggerKind::gc_rate) {
    const std::optional<Finding> whole = find_in_memory(diagnosis, stacks);
    const bool is_enough =
        whole && whole->is_recorded && (whole->kind != "allocation" || trigger.kind != TriggerKind::heap);
    return is_enough ? *whole : find_in_heap(diagnosis, stacks);
  }
  if (trigger.kind == TriggerKind::stall) return find_in_stall(diagnosis, stacks);
  return trigger.kind == TriggerKind::gc_rate ? find_in_collections(diagnosis, stacks)
                                              : find_in_latency(diagnosis, stacks);
}

void write_request(Json& json, const Snapshot& snapshot, const SlowRequestSighting& slow,
                   const Diagnosis& diagnosis, const StackTable& stacks) {
  json.field("endpoint", slow.endpoint);
  json.field("start", format_rfc3339(snapshot.wall_time(slow.request.start)));
  json.field("duration_ns", slow.request.duration());
  json.field("still_running", slow.request.is_unfinished);
  const auto& offender = diagnosis.offender;
  if (offender && !slow.request.is_unfinished) json.field("id", offender->request.id.to_string());
  if (offender && offender->path.segments.size() <= kMaxSegments)
    write_request_path(json, *offender, stacks, *snapshot.ring.runtime);
}

template <class Row>
void keep_first(std::vector<Row>& rows, std::size_t count) {
  rows.resize(std::min(rows.size(), count));
}

MemoryReport briefly(MemoryReport report) {
  keep_first(report.gc_triggers, kMaxMemoryRows);
  keep_first(report.allocations, kMaxMemoryRows);
  keep_first(report.retained, kMaxMemoryRows);
  keep_first(report.goroutines, kMaxMemoryRows);
  if (report.profile) keep_first(report.profile->in_use, kMaxMemoryRows);
  return report;
}

}  // namespace

SnapshotCoverage coverage_of(const Snapshot& snapshot) {
  const Pieces& pieces = snapshot.ring.pieces;
  return {pieces.front()->from, pieces.back()->until, snapshot.ring.level, snapshot.ring.runtime};
}

Summary summarize_snapshot(const Snapshot& snapshot, const SnapshotCoverage& coverage,
                           const Diagnosis& diagnosis, const std::filesystem::path& trace,
                           const StackTable& stacks) {
  const Finding finding = find_cause(snapshot.trigger, coverage, diagnosis, stacks);
  std::string text = fmt::format("{}: {}\n{}\n", printable(snapshot.target),
                                 printable(snapshot.trigger.reason), finding.words);

  Json json;
  json.field("type", "summary");
  json.field("target", snapshot.target);
  json.field("host", host_name());
  json.field("runtime", snapshot.ring.runtime->name);
  json.field("snapshot", trace.filename().string());
  json.field("time", format_rfc3339(snapshot.wall_time(snapshot.trigger.time)));
  json.field("trigger", name_of(snapshot.trigger.kind));
  json.field("reason", snapshot.trigger.reason);
  json.field("answer", finding.words);
  if (finding.is_recorded) {
    json.key("cause").object([&] {
      json.field("kind", finding.kind);
      json.field("function", finding.function);
      if (!finding.service.empty()) json.field("service", finding.service);
    });
  }
  json.field("folded_triggers", snapshot.folded_triggers);
  json.field("detail", name_of(coverage.level));
  json.field("start", format_rfc3339(snapshot.wall_time(coverage.from)));
  json.field("duration_ns", coverage.until - coverage.from);
  json.field("lost_end_ns", snapshot.lost_end);

  if (const auto& slow = snapshot.trigger.slow) {
    json.key("request").object([&] { write_request(json, snapshot, *slow, diagnosis, stacks); });
    if (diagnosis.offender)
      text += '\n' + waterfall(*diagnosis.offender, stacks, *coverage.runtime, false, {});
  }
  const bool opens_on_memory = diagnosis.memory && diagnosis.is_about_memory;
  if (opens_on_memory) write_memory_finding(json, diagnosis.memory->report, {}, stacks);
  if (diagnosis.latency) {
    const LatencyReport& report = diagnosis.latency->report;
    const FoundRequests& found = diagnosis.latency->found;
    const Provenance source{trace.filename().string(),        trace.string(),           found.extent,
                            request_flags(snapshot.requests), &found.runtime->traits(), found.tracing};
    if (!opens_on_memory) write_finding(json, word_finding(report, source, stacks), report);
    json.key("latency").raw(latency_json(report, source, stacks, {}, {kMaxEndpoints}));
    text += '\n' + latency_text(report, source, stacks, Detail::first_screen, {});
  }
  const MemoryOrigin origin{trace.filename().string()};
  if (diagnosis.memory) {
    const MemoryReport report = briefly(diagnosis.memory->report);
    json.key("memory").raw(memory_json(report, origin, stacks, false, {}));
    text += '\n' + memory_text(report, origin, stacks,
                               {.command = "longpole memory " + shell_word(trace.string())}, {});
  }
  if (diagnosis.heap_growth)
    json.key("heap_profile")
        .raw(memory_json(briefly(*diagnosis.heap_growth), {snapshot.target}, stacks, false, {}));
  json.field("text", text);
  if (!snapshot.downstream.empty()) json.key(kDownstreamKey).raw(downstream_json(snapshot.downstream) + '\n');
  if (snapshot.ring.host)
    json.key(kHostEvidenceKey).raw(host_evidence_json(snapshot.ring.host(-kForever)) + '\n');

  if (!diagnosis.process.empty())
    json.key(kProcessEvidenceKey).raw(process_evidence_json(diagnosis.process) + '\n');

  Warnings warnings = diagnosis.warnings;
  warnings.add_all(snapshot.warnings);
  return {finding.words, json.finish(warnings)};
}

}  // namespace longpole
