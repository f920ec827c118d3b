#include "recorder/snapshots/diagnosis.h"

#include <algorithm>

#include "analysis/latency/tail.h"
#include "analysis/memory/heap_profile_ranking.h"
#include "queries/downstream/call_following.h"

namespace longpole {
namespace {

// A snapshot must be written even if it cannot be explained.
template <class Explain>
auto if_answered(Explain explain) -> std::optional<decltype(explain())> {
  try {
    return explain();
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Compares the request with a typical one if it is among its endpoint's slowest, as it nearly always is.
std::vector<SlowRequest::Part> parts_of(const RequestDetail& offender, const LatencyReport* report,
                                        const StackTable& stacks) {
  for (const EndpointLatency& endpoint :
       report == nullptr ? std::span<const EndpointLatency>() : report->endpoints) {
    const auto same = std::ranges::find(endpoint.slowest, offender.request.id, &SlowRequest::id);
    if (same != endpoint.slowest.end()) return same->parts;
  }
  return report == nullptr ? explain_path(offender, Blamer(stacks)).parts
                           : explain_path(offender, *report->blamer).parts;
}

// A process that ends this close to its limit was most likely killed for it.
bool was_near_limit(const ProcessEvidence& process) {
  return !process.readings.empty() && process.readings.back().limit > 0 &&
         process.readings.back().rss() > process.readings.back().limit / 10 * 9;
}

// A trace cannot say whose objects stay, and a heap profile can.
void name_keeper(MemoryFinding& finding, const MemoryReport& growth) {
  if (finding.basis != MemoryFinding::Basis::heap_growth || growth.retained.empty()) return;
  finding.stack = growth.retained.front().stack;
  finding.blamed = growth.retained.front().blamed;
  finding.share = growth.retained.front().share;
}

std::shared_ptr<const ServiceGraph> match_downstream(const std::filesystem::path& file,
                                                     const Snapshot& snapshot, const RequestOptions& requests,
                                                     Warnings& warnings) {
  std::vector<DownstreamRecordings> downstream;
  for (const auto& [service, label, path] : snapshot.downstream) {
    if (const auto runtime =
            if_answered([&path = path] { return &InputFile({path}).runtime_of_trace().traits(); }))
      downstream.push_back({{service, label, *runtime}, {{path, path}}});
  }
  return if_answered([&] {
           const Recordings own(InputFile({file}).runtime_of_trace(),
                                {snapshot.target, file, nullptr, snapshot.ring.host});
           return match_calls(own, downstream, {requests, snapshot.app_prefixes}, warnings);
         })
      .value_or(nullptr);
}

}  // namespace

Diagnosis diagnose(const std::filesystem::path& file, const Snapshot& snapshot, StackTable& stacks) {
  Diagnosis diagnosis;
  const Input::File source{.path = file.string(), .may_read_ahead = false};
  LatencyQuery query{snapshot.requests};
  query.is_frugal = true;
  Warnings unheeded;  // Discards warnings from the parts unrelated to the trigger, which would only distract.
  if (snapshot.ring.process) diagnosis.process = snapshot.ring.process();
  const bool is_of_memory = diagnosis.is_about_memory =
      is_about_memory(snapshot.trigger.kind) ||
      (snapshot.trigger.kind == TriggerKind::target_exit && was_near_limit(diagnosis.process));

  // Fetch the heap profile first, before the heap changes much from how it was at the trigger.
  if ((snapshot.trigger.kind == TriggerKind::heap || snapshot.trigger.kind == TriggerKind::rss) &&
      snapshot.ring.fetch_heap_growth) {
    diagnosis.heap_growth = if_answered(
        [&] { return rank_heap_profile(snapshot.ring.fetch_heap_growth(stacks), true, stacks, unheeded); });
  }
  diagnosis.memory = if_answered([&] {
    Warnings& warnings = is_of_memory ? diagnosis.warnings : unheeded;
    InputFile input(source, {kNeverStop, warnings});
    input.set_process(diagnosis.process);
    MemoryRanking ranking(stacks, {});
    const MemoryOrigin origin = read_memory_events(input, {}, stacks, ranking);
    MemoryAnswer answer{ranking.finish(warnings), origin};
    warn_of_unnamed_frames(answer, warnings);
    if (diagnosis.heap_growth) name_keeper(answer.report.finding, *diagnosis.heap_growth);
    return answer;
  });
  const std::shared_ptr<const ServiceGraph> graph =
      snapshot.downstream.empty() ? nullptr : match_downstream(file, snapshot, query, diagnosis.warnings);
  diagnosis.latency = if_answered([&] {
    InputFile input(source, {kNeverStop, is_of_memory ? unheeded : diagnosis.warnings});
    input.set_host(snapshot.ring.host);
    return explain_latency(following_calls(requests_in(input.runtime_of_trace(), input), graph), query,
                           stacks, input.warnings())
        .value();
  });
  if (const auto& slow = snapshot.trigger.slow) {
    diagnosis.offender = if_answered([&] {
      InputFile input(source, {kNeverStop, diagnosis.warnings});
      input.set_host(snapshot.ring.host);
      return explain_request(following_calls(requests_in(input.runtime_of_trace(), input), graph), query,
                             {.sighting = {{slow->clock_origin + slow->request.start,
                                            slow->clock_origin + slow->request.end}}},
                             stacks)
          .value()
          .detail;
    });
  }
  if (diagnosis.offender) {
    // A summary is passed on to others, so it holds only the route.
    diagnosis.offender->labels.url_path.clear();
    diagnosis.offender_parts =
        parts_of(*diagnosis.offender, diagnosis.latency ? &diagnosis.latency->report : nullptr, stacks);
  }
  return diagnosis;
}

}  // namespace longpole
