#include "output/json/latency_json.h"

#include <fmt/format.h>

#include <array>

#include "analysis/blame/blame.h"
#include "output/json/json.h"

namespace longpole {
namespace {

void write_place(Json& json, const StackTable& stacks, StackId frame) {
  const Frame& place = stacks.frame(frame);
  if (place.file != TextId::none) json.field("file", stacks.text(place.file));
  if (place.line != 0) json.field("line", place.line);
}

void write_call(Json& json, Chain chain, const StackTable& stacks) {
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
    json.field("kind", name_of(link.kind));
    if (link.kind == Kind::running) json.field("evidence", name_of(link.evidence));
    if (link.detail != TextId::none && !link.has_call()) json.field("reason", stacks.text(link.detail));
    json.key("stack").stack(stacks, link.stack);
    if (link.before != StackId::none) json.key("before").stack(stacks, link.before);
  });
}

void write_blame(Json& json, const Blame& blame, const StackTable& stacks) {
  json.field("kind", name_of(blame.kind));
  json.field("function", blame.function);
  write_place(json, stacks, blame.frame);
  json.field("guessed", blame.is_guess);
  write_call(json, blame.chain, stacks);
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

}  // namespace

std::string latency_json(const LatencyReport& report, const Provenance& source, const StackTable& stacks,
                         const Warnings& warnings) {
  Json json;
  json.field("runtime", source.runtime->name);
  json.field("source", source.name);
  if (!source.file.empty()) json.field("file", source.file);
  json.field("duration_ns", source.extent.duration + source.extent.gaps);
  json.field("recorded_ns", source.extent.duration);
  json.field("cpu_samples", source.extent.cpu_samples);
  const char* origin = report.origin == RequestOrigin::http ? "http" : "tasks";
  json.field("requests_from", report.is_of_runs ? "handler" : origin);
  json.field("partial_requests", report.partial_requests);
  write_tracing(json, source.tracing);
  json.objects("endpoints", report.endpoints,
               [&](const EndpointLatency& endpoint) { write_endpoint(json, endpoint, source, stacks); });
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
    json.field("function", function_label(stacks, frame));
    write_place(json, stacks, frame);
    write_call(json, chain, stacks);
    if (segment.actor != ActorId::none) json.field(runtime.actor, fmt::to_string(segment.actor));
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
  write_request_path(json, detail, stacks, runtime);
  return json.finish(warnings);
}

}  // namespace longpole
