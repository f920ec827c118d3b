#include "output/json/latency_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "analysis/blame/blame.h"
#include "output/json/json.h"
#include "output/words/downstream_words.h"

namespace longpole {
namespace {

void write_place(Json& json, const StackTable& stacks, StackId frame) {
  const Frame& place = stacks.frame(frame);
  if (place.file != TextId::none) json.field("file", stacks.text(place.file));
  if (place.line != 0) json.field("line", place.line);
}

void write_wait_on(Json& json, WaitOn wait_on) {
  if (wait_on != WaitOn::unknown) json.field("wait_on", traits_of(wait_on).name);
}

void write_functions(Json& json, std::string_view key, const std::vector<StackId>& frames,
                     const StackTable& stacks) {
  json.key(key).array(frames, [&](StackId frame) { json.value(enclosing_label(stacks, frame)); });
}

void write_service(Json& json, ServiceId service, const StackTable& stacks) {
  if (service != ServiceId::own) json.field("service", stacks.service(service).source);
}

void write_call(Json& json, Chain chain, const StackTable& stacks) {
  if (chain.empty()) return;
  const Link& last = last_waited_for(chain);
  if (!last.has_call()) return;
  json.key("call").object([&] {
    json.field("type", traits_of(last.wait_on).call_type);
    json.field("text", stacks.text(last.detail));
  });
}

void write_chain(Json& json, Chain chain, const StackTable& stacks) {
  json.objects("chain", chain, [&](const Link& link) {
    json.field("role", name_of(link.role));
    if (link.role == Role::called) json.field("endpoint", stacks.text(link.callee));
    if (link.is_hop() && link.role != Role::called) {
      json.field("to", stacks.service(link.service).source);
    } else {
      write_service(json, link.service, stacks);
    }
    json.field("kind", name_of(link.kind));
    write_wait_on(json, link.wait_on);
    if (link.is_of_several) json.field("of_several", true);
    if (link.is_presumed) json.field("presumed", true);
    if (link.closes_cycle) json.field("deadlock", true);
    if (link.kind == Kind::running) json.field("evidence", name_of(link.evidence));
    if (link.detail != TextId::none && !link.has_call())
      json.field(link.kind == Kind::preempted ? "process" : "reason", stacks.text(link.detail));
    json.key("stack").stack(stacks, link.stack);
    if (link.before != StackId::none) json.key("before").stack(stacks, link.before);
  });
}

void write_percentiles(Json& json, const Percentiles& percentiles) {
  json.field("requests", percentiles.count);
  json.field("p50_ns", percentiles.p50);
  json.field("p90_ns", percentiles.p90);
  json.field("p99_ns", percentiles.p99);
  json.field("max_ns", percentiles.max);
}

void write_cause(Json& json, const Cause& cause, const StackTable& stacks) {
  write_blame(json, cause.blame, stacks);
  json.field("excess_ns", cause.excess);
  json.field("share", cause.share);
  if (cause.backlog > 0) json.field("backlog_ns", cause.backlog);
  if (cause.stretched > 0) json.field("off_cpu_ns", cause.stretched);
  if (cause.estimated > 0) json.field("estimated_ns", cause.estimated);
  json.field("tail_requests", cause.tail_requests);
  json.field("p99_without_ns", cause.p99_without);
  json.field("example", cause.example.to_string());
  write_chain(json, cause.blame.chain, stacks);
}

void write_endpoint(Json& json, const EndpointLatency& endpoint, const Provenance& source,
                    const StackTable& stacks) {
  constexpr std::array kVerdicts{"cause_found", "no_clear_cause", "too_few_requests"};
  json.field("name", endpoint.name);
  write_percentiles(json, endpoint.percentiles);
  json.field("verdict", kVerdicts.at(index_of(endpoint.verdict)));
  json.field("excess_ns", endpoint.excess);
  json.field("tail_size", endpoint.tail_size);
  if (const auto& baseline = endpoint.baseline) {
    json.key("baseline").object([&] {
      json.key("endpoints").array(baseline->endpoints, [&](const std::string& name) { json.value(name); });
      write_percentiles(json, baseline->pooled);
    });
  }
  json.objects("causes", endpoint.causes, [&](const Cause& cause) { write_cause(json, cause, stacks); });
  if (endpoint.unfinished) write_unfinished(json, *endpoint.unfinished, stacks);
  const auto write_part = [&](const char* key, const char* time,
                              const std::optional<SlowRequest::Part>& part) {
    if (!part) return;
    json.key(key).object([&] {
      write_blame(json, part->blame, stacks);
      json.field(time, part->time);
    });
  };
  write_part("next_cause", "excess_ns", endpoint.next_cause);
  write_part("most_time", "mean_ns", endpoint.most_time);
  json.objects("typical", endpoint.typical, [&](const SlowRequest::Part& part) {
    write_blame(json, part.blame, stacks);
    json.field("mean_ns", part.time);
    json.field("share", endpoint.share_of_typical(part));
  });
  if (const auto& speed = endpoint.slower_speed) {
    json.key("two_speeds").object([&] {
      write_blame(json, speed->blame, stacks);
      json.field("faster_ns", speed->faster);
      json.field("slower_ns", speed->slower);
      json.field("slower_share", speed->share);
      json.field("compared_with_slower", speed->is_baseline);
    });
  }
  if (!endpoint.replicas.empty()) {
    json.objects("replicas", endpoint.replicas, [&](const ReplicaLatency& replica) {
      json.field("name", replica.name);
      write_percentiles(json, replica.percentiles);
      json.field("differs", replica.difference.has_value());
      if (!replica.difference) return;
      json.key("rest").object([&] { write_percentiles(json, replica.difference->rest); });
      write_part("cause", "excess_ns", replica.difference->cause);
    });
  }
  json.objects("slowest", endpoint.slowest, [&](const SlowRequest& request) {
    json.field("id", request.id.to_string());
    json.field("start_ns", request.start);
    json.field("duration_ns", request.duration);
    json.field("source", source.source_of(request.id));
    json.objects("parts", request.parts, [&](const SlowRequest::Part& part) {
      write_blame(json, part.blame, stacks);
      json.field("duration_ns", part.time);
    });
  });
}

// Stacks make up most of an endpoint's JSON, so they are dropped first.
EndpointLatency abridged(EndpointLatency endpoint, bool is_in_full) {
  for (Cause& cause : endpoint.causes) cause.blame.chain.clear();
  for (Cause& cause : endpoint.unfinished ? std::span(endpoint.unfinished->causes) : std::span<Cause>())
    cause.blame.chain.clear();
  if (is_in_full) return endpoint;
  endpoint.causes.resize(std::min<std::size_t>(endpoint.causes.size(), 1));
  endpoint.typical.resize(std::min<std::size_t>(endpoint.typical.size(), 1));
  endpoint.slowest.clear();
  return endpoint;
}

void write_host(Json& json, const HostReport& host) {
  json.key("host").object([&] {
    json.field("evidence", name_of(host.level));
    json.key("cpu_limit");
    host.cpu_limit() ? json.value(host.cpu_limit().value()) : json.null();
    json.field("throttled_ns", host.throttled);
    json.field("frozen_ns", host.frozen);
    if (host.processors > 0) json.field("processors", host.processors);
  });
}

void write_tracing(Json& json, const TracingReport& tracing) {
  if (!tracing.cost) return;
  const TracingCost& cost = *tracing.cost;
  json.key("tracing").object([&] {
    json.field("throughout", cost.is_unbroken);
    json.field("split", cost.is_split);
    json.field("overhead", cost.throughput_lost);
    json.field("cpu_share", cost.cores);
    json.field("paused_share", cost.paused_share);
    json.objects("windows", tracing.windows, [&](const TracedWindow& window) {
      json.field("start_ns", window.start);
      json.field("duration_ns", window.end - window.start);
      json.field("time", format_rfc3339(window.wall_start));
    });
  });
}

void write_hops(Json& json, const Blame& blame, const StackTable& stacks) {
  if (blame.hops.empty()) return;
  write_service(json, blame.service(), stacks);
  json.objects("hops", blame.hops, [&](const Hop& hop) {
    json.field("function", enclosing_label(stacks, hop.path.back()));
    write_place(json, stacks, hop.path.back());
    json.field("to", stacks.service(hop.service).source);
    json.field("endpoint", stacks.text(hop.endpoint));
  });
}

void write_downstream(Json& json, const DownstreamReport& report) {
  json.key("downstream").object([&] {
    json.field("calls", report.calls);
    json.field("matched_calls", report.matched_calls);
    json.field("matched_share", report.matched_share);
    json.field("doubtful_share", report.doubtful_share);
    json.field("unrecorded_share", report.unrecorded_share);
    json.objects("services", report.callees, [&](const DownstreamReport::Callee& callee) {
      json.field("service", callee.name.source);
      json.field("runtime", callee.name.runtime->name);
      json.field("matched_calls", callee.matched_calls);
      json.field("share", callee.share);
      json.field("transit_ns", callee.transit);
      if (callee.clock_offset) json.field("clock_offset_ns", *callee.clock_offset);
    });
    json.objects("missing", report.missing, [&](const DownstreamReport::MissingCallee& missing) {
      if (const DownstreamReport::Callee* caller = report.find(missing.caller))
        json.field("service", caller->name.source);
      json.field("function", missing.function);
      if (!missing.call.empty()) json.field("call", missing.call);
      json.field("share", missing.share);
    });
  });
}

}  // namespace

void write_blame(Json& json, const Blame& blame, const StackTable& stacks) {
  json.field("kind", name_of(blame.kind));
  json.field("function", blame.function);
  write_place(json, stacks, blame.frame);
  write_hops(json, blame, stacks);
  json.field("guessed", blame.is_guess());
  if (blame.rival != TextId::none) json.field("process", stacks.text(blame.rival));
  write_wait_on(json, blame.wait_on);
  write_functions(json, "callers", blame.callers, stacks);
  write_functions(json, "via", blame.via, stacks);
  json.key("calls").object([&] {
    json.field("slow", blame.calls.slow);
    json.field("typical", blame.calls.typical);
  });
  write_call(json, blame.chain, stacks);
  if (!blame.hold || blame.doubt == Doubt::holder_unseen) return;
  json.key("holds").object([&] {
    write_wait_on(json, blame.hold->wait_on);
    json.field("background", blame.hold->is_background);
  });
}

void write_unfinished(Json& json, const Unfinished& unfinished, const StackTable& stacks) {
  json.key("unfinished").object([&] {
    json.field("count", unfinished.count);
    json.field("oldest_ns", unfinished.oldest);
    json.field("began_earlier", unfinished.began_earlier);
    json.field("queued", unfinished.is_queue);
    json.objects("causes", unfinished.causes, [&](const Cause& cause) { write_cause(json, cause, stacks); });
  });
}

void write_finding(Json& json, const WordedFinding& worded, const LatencyReport& report) {
  constexpr std::array kBases{"unfinished", "overload", "tail", "typical"};
  const LatencyFinding& finding = worded.finding;
  json.key("finding").object([&] {
    json.field("basis", kBases.at(index_of(finding.basis)));
    json.field("endpoint", report.endpoints[finding.endpoint].name);
    json.field("kind", name_of(worded.blame == nullptr ? Kind::other : worded.blame->kind));
    if (worded.blame != nullptr) write_wait_on(json, worded.blame->wait_on);
    json.field("function", worded.function);
    if (!worded.process.empty()) json.field("process", worded.process);
    if (!worded.service.empty()) json.field("service", worded.service);
    json.field("text", worded.text);
    json.field("next", worded.next);
    json.key("also_hurts").array(finding.also_hurt, [&](std::size_t index) {
      json.value(report.endpoints[index].name);
    });
  });
}

std::string latency_json(const LatencyReport& report, const Provenance& source, const StackTable& stacks,
                         const Warnings& warnings, const EndpointLimits& limits) {
  Json json;
  if (!report.endpoints.empty()) write_finding(json, word_finding(report, source, stacks), report);
  json.field("runtime", source.runtime->name);
  json.field("source", source.name);
  if (!source.file.empty()) json.field("file", source.file);
  json.field("duration_ns", source.extent.duration + source.extent.gaps);
  json.field("recorded_ns", source.extent.duration);
  json.field("cpu_samples", source.extent.cpu_samples);
  const char* with_tasks = report.signs.http ? "mixed" : "tasks";
  const char* signs = report.signs.tasks ? with_tasks : "http";
  json.field("requests_from", report.is_of_runs ? "handler" : signs);
  json.field("partial_requests", report.partial_requests);
  if (const auto& overload = report.overload) {
    json.key("overload").object([&] {
      json.field("arrivals_per_second", overload->arrivals_per_second);
      json.field("finishes_per_second", overload->finishes_per_second);
      json.field("duration_ns", overload->length);
      json.field("growth", overload->growth);
      json.objects("causes", overload->causes, [&](const Cause& cause) { write_cause(json, cause, stacks); });
    });
  }
  write_tracing(json, source.tracing);
  write_host(json, report.host);
  if (report.downstream) write_downstream(json, *report.downstream);
  const auto listed = std::span(report.endpoints).first(std::min(report.endpoints.size(), limits.listed));
  json.objects("endpoints", listed, [&](const EndpointLatency& endpoint) {
    const auto rank = static_cast<std::size_t>(&endpoint - listed.data());
    if (rank < limits.with_chains) return write_endpoint(json, endpoint, source, stacks);
    write_endpoint(json, abridged(endpoint, rank < limits.in_full), source, stacks);
  });
  return json.finish(warnings);
}

void write_request_path(Json& json, const RequestDetail& detail, const StackTable& stacks,
                        const RuntimeTraits& runtime) {
  json.objects("path", detail.path.segments, [&](const Segment& segment) {
    const Chain chain = detail.path.chain(segment);
    const StackId frame = frame_to_show(chain, detail.blamed[&segment - detail.path.segments.data()], stacks);
    json.field("start_ns", segment.start);
    json.field("duration_ns", segment.duration());
    json.field("kind", name_of(kind_of(chain)));
    json.field("function", enclosing_label(stacks, frame));
    write_place(json, stacks, frame);
    write_wait_on(json, wait_on_of(chain, stacks));
    if (segment.calls > 0) json.field("call_count", segment.calls);
    write_call(json, chain, stacks);
    const Link& served = last_leg(chain).front();
    write_service(json, served.service, stacks);
    if (segment.actor != ActorId::none)
      json.field(runtime_in(served.service, stacks, runtime).actor, fmt::to_string(segment.actor));
    write_chain(json, chain, stacks);
  });
  json.objects("annotations", detail.annotations, [&](const Annotation& annotation) {
    json.field("type", name_of(annotation.type));
    json.field("start_ns", annotation.start);
    json.field("duration_ns", annotation.end - annotation.start);
    json.field("goroutine", fmt::to_string(annotation.actor));
    json.field("name", annotation.name);
    if (annotation.type == Annotation::Type::log) json.field("message", annotation.message);
  });
}

std::string request_json(const RequestDetail& detail, const StackTable& stacks, const RuntimeTraits& runtime,
                         const Warnings& warnings) {
  Json json;
  json.field("id", detail.request.id.to_string());
  json.field("endpoint", detail.endpoint);
  if (!detail.labels.trace_id.empty()) json.field("trace_id", detail.labels.trace_id);
  if (!detail.labels.url_path.empty()) json.field("url_path", detail.labels.url_path);
  json.field("start_ns", detail.request.start);
  json.field("duration_ns", detail.request.duration());
  if (detail.request.is_unfinished) json.field("unfinished", true);
  write_request_path(json, detail, stacks, runtime);
  return json.finish(warnings);
}

}  // namespace longpole
