#include "recorder/snapshots/diagnosis.h"

#include <algorithm>

#include "analysis/latency/tail.h"
#include "analysis/memory/heap_profile_ranking.h"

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

}  // namespace

Diagnosis diagnose(const std::filesystem::path& file, const Snapshot& snapshot, StackTable& stacks) {
  Diagnosis diagnosis;
  const Input::File source{.path = file.string(), .may_read_ahead = false};
  LatencyQuery query{snapshot.requests};
  query.is_frugal = true;
  Warnings unheeded;  // Discards warnings from the parts unrelated to the trigger, which would only distract.
  const bool is_about_memory =
      snapshot.trigger.kind == TriggerKind::heap || snapshot.trigger.kind == TriggerKind::gc_rate;

  // Fetch the heap profile first, before the heap changes much from how it was at the trigger.
  if (snapshot.trigger.kind == TriggerKind::heap && snapshot.ring.fetch_heap_growth) {
    diagnosis.heap_growth = if_answered(
        [&] { return rank_heap_profile(snapshot.ring.fetch_heap_growth(stacks), true, stacks, unheeded); });
  }
  diagnosis.memory = if_answered([&] {
    return explain_memory({&source, 1}, {}, {}, stacks,
                          {kNeverStop, is_about_memory ? diagnosis.warnings : unheeded});
  });
  diagnosis.latency = if_answered([&] {
    InputFile input(source, {kNeverStop, is_about_memory ? unheeded : diagnosis.warnings});
    input.set_host(snapshot.ring.host);
    return explain_latency(requests_in(input.runtime_of_trace(), input), query, stacks, input.warnings())
        .value();
  });
  if (const auto& slow = snapshot.trigger.slow) {
    diagnosis.offender = if_answered([&] {
      InputFile input(source, {kNeverStop, diagnosis.warnings});
      input.set_host(snapshot.ring.host);
      return explain_request(requests_in(input.runtime_of_trace(), input), query,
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
