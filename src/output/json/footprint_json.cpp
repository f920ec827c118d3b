#include "output/json/footprint_json.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "analysis/blame/blame.h"
#include "analysis/blame/byte_blamer.h"
#include "output/words/memory_finding_words.h"

namespace longpole {
namespace {

constexpr std::size_t kHoldersInJson = 100;

void write_process(Json& json, const ProcessMemory& process, const RuntimeCounts& counts) {
  json.field(process.is_rss ? "rss_bytes" : "runtime_bytes", process.bytes);
  json.field("growth_bytes_per_s", process.bytes_per_s);
  const auto if_known = [&](std::string_view name, std::uint64_t figure) {
    if (figure > 0) json.field(name, figure);
  };
  if_known("limit_bytes", process.limit);
  if_known("heap_limit_bytes", counts.heap_limit);
  if_known("peak_rss_bytes", process.peak);
  if_known("threads", counts.threads);
  if_known("goroutines", counts.goroutines);
  if (counts.assemblies > 0) {
    json.field("assemblies", counts.assemblies);
    json.field("assemblies_loaded", counts.assemblies_loaded);
    json.field("finalizers_waiting", counts.finalizers_waiting);
  }
  json.field("heap_is_split", process.is_heap_split);

  json.objects(
      "parts", std::span(process.parts).first(process.known_parts()), [&](const ProcessMemory::Part& part) {
        json.field("name", kMemoryPartNames.at(static_cast<std::size_t>(&part - process.parts.data())));
        json.field("bytes", part.bytes);
        json.field("growth_bytes_per_s", part.bytes_per_s);
      });
}

void write_goroutines(Json& json, const GoroutineRow& row, const StackTable& stacks) {
  json.field("function", function_label(stacks, row.blamed));
  json.field("created_by", stacks.name(frame_to_blame(row.creator, stacks)));
  json.field("wait_on", traits_of(row.wait_on).name);
  json.field("count", row.count);
  json.field("gained", row.gained);
  json.field("growth_per_s", row.per_s);
  if (row.leaked > 0) json.field("leaked", row.leaked);
  if (row.longest_wait > 0) json.field("longest_wait_ns", row.longest_wait);
  json.key("stack").stack(stacks, row.stack);
}

void write_holder(Json& json, const HolderRow& row, bool is_compared) {
  json.field("name", row.name);
  json.field("bytes", row.bytes);
  json.field("share", row.share);
  json.field("objects", row.objects);
  if (is_compared) json.field("growth_bytes", row.grown_bytes);
  json.field("shared", row.is_shared);
  if (row.item) json.field("item_type", row.item->name);
  json.key("types").array(row.types, [&](const TypeTotal& type) { json.value(type.name); });
  json.key("type_bytes").array(row.types, [&](const TypeTotal& type) { json.value(type.bytes); });
  json.key("type_objects").array(row.types, [&](const TypeTotal& type) { json.value(type.objects); });
  json.key("path").array(row.path, [&](const std::string& step) { json.value(step); });
}

void write_holders(Json& json, const HeapHolders& holders) {
  json.objects("holders", std::span(holders.rows).first(std::min(holders.rows.size(), kHoldersInJson)),
               [&](const HolderRow& row) { write_holder(json, row, holders.earlier_bytes.has_value()); });
  json.key("heap_graph").object([&] {
    json.field("objects", holders.objects);
    json.field("roots", holders.roots);
    json.field("bytes", holders.bytes);
    if (holders.earlier_bytes) json.field("earlier_bytes", *holders.earlier_bytes);
    json.field("partial", !holders.why_partial.empty());
    if (holders.pause > 0) json.field("pause_ns", holders.pause);
    json.objects("types", holders.types, [&](const TypeTotal& type) {
      json.field("name", type.name);
      json.field("objects", type.objects);
      json.field("bytes", type.bytes);
    });
  });
}

}  // namespace

void write_user_calls(Json& json, StackId stack, StackId blamed, const StackTable& stacks,
                      const RuntimeTraits& runtime) {
  const UserCalls calls = user_calls_in(stack, stacks, runtime);
  if (calls.entry != UserCalls::Entry::unknown)
    json.field(calls.entry == UserCalls::Entry::handler ? "endpoint" : "job",
               stacks.name(calls.frames.front()));
  const auto own = std::ranges::find(calls.frames, blamed);
  if (own == calls.frames.end() || own + 1 == calls.frames.end()) return;
  json.key("via").array(std::span(own + 1, calls.frames.end()),
                        [&](StackId frame) { json.value(stacks.name(frame)); });
}

void write_memory_finding(Json& json, const MemoryReport& report, const MemoryOrigin& origin,
                          const StackTable& stacks) {
  const MemoryFinding& finding = report.finding;
  const WordedMemoryFinding worded = word_memory_finding(report, origin, stacks);
  json.key("finding").object([&] {
    json.field("basis", name_of(finding.basis));
    json.field("function", stacks.name(finding.blamed));
    write_user_calls(json, finding.stack, finding.blamed, stacks, *report.runtime);
    if (finding.basis == MemoryFinding::Basis::holder)
      json.field("holder", report.holders.value().rows.front().name);
    json.field("text", worded.text);
    json.field("next", worded.next);
  });
}

void write_footprint(Json& json, const MemoryReport& report, const StackTable& stacks) {
  if (report.process)
    json.key("process").object([&] { write_process(json, *report.process, report.counts); });
  if (report.counts.goroutine_dumps > 0)
    json.objects("goroutines", report.goroutines,
                 [&](const GoroutineRow& row) { write_goroutines(json, row, stacks); });
  if (report.holders) write_holders(json, *report.holders);
}

}  // namespace longpole
