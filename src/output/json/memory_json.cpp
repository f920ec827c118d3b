#include "output/json/memory_json.h"

#include <algorithm>

#include "output/json/footprint_json.h"

namespace longpole {
namespace {

template <class Row>
void write_blame(Json& json, const Row& row, const StackTable& stacks, const RuntimeTraits& runtime) {
  json.field("function", function_label(stacks, row.blamed));
  write_user_calls(json, row.stack, row.blamed, stacks, runtime);
  json.key("stack").stack(stacks, row.stack);
}

void write_heap(Json& json, const MemoryReport& report, const StackTable& stacks) {
  json.field("heap_growth_bytes_per_s", report.heap_growth_bytes_per_s);
  json.objects("heap", report.heap, [&](const HeapStep& step) {
    json.field("start_ns", step.start);
    json.field("duration_ns", step.duration);
    json.field("collections", step.collections);
    json.field("min_bytes", step.least_bytes);
    json.field("max_bytes", step.most_bytes);
    json.field("heap_bytes", step.last_bytes);
  });
  if (!report.jump) return;
  json.key("heap_jump").object([&] {
    json.field("since_ns", report.jump->from);
    json.field("until_ns", report.jump->until);
    json.field("bytes", report.jump->bytes);
    json.field("times", report.jump->times);
    json.objects("suspects", report.jump_suspects, [&](const JumpSuspect& suspect) {
      json.field("bytes", suspect.bytes);
      json.field("share", suspect.share);
      json.field("sampled", suspect.is_sampled);
      write_blame(json, suspect, stacks, *report.runtime);
    });
  });
}

void write_replica(Json& json, const ReplicaMemory& replica, const StackTable& stacks) {
  json.field("name", replica.name);
  json.field("max_heap_bytes", replica.largest_heap);
  json.field("collections_per_s", replica.collections_per_s);
  json.field("differs", replica.difference.has_value());
  if (!replica.difference) return;
  const ReplicaMemory::Difference& rest = *replica.difference;
  if (rest.usual_share) {
    json.field("function", function_label(stacks, replica.function));
    json.field("share", replica.share);
  }
  json.key("rest").object([&] {
    if (rest.usual_heap) json.field("max_heap_bytes", *rest.usual_heap);
    if (rest.usual_rate) json.field("collections_per_s", *rest.usual_rate);
    if (rest.usual_share) json.field("share", *rest.usual_share);
  });
}

}  // namespace

void write_bytes_row(Json& json, const BytesRow& row, const StackTable& stacks,
                     const RuntimeTraits& runtime) {
  json.field("bytes", row.bytes);
  json.field("samples", row.samples);
  json.key("types").array(row.types, [&](const BytesRow::Type& type) { json.value(stacks.text(type.name)); });
  json.key("type_bytes").array(row.types, [&](const BytesRow::Type& type) { json.value(type.bytes); });
  write_blame(json, row, stacks, runtime);
}

std::string memory_json(const MemoryReport& report, const MemoryOrigin& origin, const StackTable& stacks,
                        bool is_summary, const Warnings& warnings) {
  Json json;
  if (is_summary) json.field("type", "summary");
  write_memory_finding(json, report, origin, stacks);
  json.field("runtime", report.runtime->name);
  json.field("source", origin.name);
  if (report.start) json.field("start", format_rfc3339(*report.start));
  json.field("since_ns", report.from);
  json.field("duration_ns", std::max(report.until - report.from, report.recorded));
  json.field("recorded_ns", report.recorded);
  json.field("collections", report.collections);
  json.field("full_collections", report.full_collections);
  json.field("pause_ns", report.total_pause);
  json.field("longest_pause_ns", report.longest_pause);
  json.field("allocated_bytes", report.allocated_bytes);
  json.field("allocated_is_lower_bound", report.allocated_is_lower_bound);
  json.field("resolved_frames", report.resolved_frames);
  json.field("events_lost", report.events_lost);
  if (origin.cpu_share) json.field("estimated_cpu_share", *origin.cpu_share);
  write_footprint(json, report, stacks);
  write_heap(json, report, stacks);

  json.objects("gc_triggers", report.gc_triggers, [&](const TriggerRow& row) {
    json.field("reason", name_of(row.reason));
    json.field("count", row.count);
    json.field("share", row.share);
    json.field("pause_ns", row.pause);
    json.field("heap_rise_bytes", row.heap_rise);
    write_blame(json, row, stacks, *report.runtime);
  });
  json.objects("allocations", report.allocations, [&](const BytesRow& row) {
    json.field("share", row.share);
    write_bytes_row(json, row, stacks, *report.runtime);
  });
  json.objects("retained", report.retained, [&](const RetainedRow& row) {
    json.field("share", row.share);
    json.field("confirmed_bytes", row.confirmed_bytes);
    json.field("freed_bytes", row.freed_bytes);
    write_bytes_row(json, row, stacks, *report.runtime);
  });
  if (!report.replicas.empty()) {
    json.objects("replicas", report.replicas,
                 [&](const ReplicaMemory& replica) { write_replica(json, replica, stacks); });
  }
  if (const auto& profile = report.profile) {
    json.field("profile_window_ns", profile->window);
    json.field("retained_is_growth", profile->retained_is_growth);
    json.field("in_use_bytes", profile->in_use_bytes);
    json.objects("in_use", profile->in_use, [&](const BytesRow& row) {
      json.field("share", row.share);
      write_bytes_row(json, row, stacks, *report.runtime);
    });
  }
  return json.finish(warnings);
}

}  // namespace longpole
