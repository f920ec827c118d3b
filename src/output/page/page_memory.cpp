#include "output/page/page_memory.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "output/json/memory_json.h"
#include "output/words/footprint_words.h"
#include "output/words/memory_words.h"
#include "output/words/replica_words.h"

namespace longpole {
namespace {

constexpr std::size_t kMemoryRowsOnPage = 40;
constexpr std::size_t kTriggersInStep = 12;

template <class Row>
std::span<const Row> first_rows(const std::vector<Row>& rows, std::size_t count) {
  return std::span(rows).first(std::min(rows.size(), count));
}

void write_site(Json& json, PageTables& tables, const StackTable& stacks, StackId stack, StackId blamed) {
  json.field("stack", tables.stack(stacks, stack));
  json.field("blamed", tables.stack(stacks, blamed));
  json.field("surroundings", surroundings(stacks, stack, blamed));
}

}  // namespace

void write_page_memory(Json& json, PageTables& tables, const MemoryFindings& memory) {
  const StackTable& stacks = *memory.stacks;
  MemoryReport report = memory.report;
  std::size_t left_out = 0;
  const auto write_sites = [&](std::string_view name, auto& rows) {
    left_out += rows.size() - std::min(rows.size(), kMemoryRowsOnPage);
    rows.resize(std::min(rows.size(), kMemoryRowsOnPage));
    json.objects(name, rows,
                 [&](const auto& row) { write_site(json, tables, stacks, row.stack, row.blamed); });
  };
  write_sites("gc_triggers", report.gc_triggers);
  write_sites("allocations", report.allocations);
  write_sites("retained", report.retained);
  write_sites("jump_suspects", report.jump_suspects);
  write_sites("goroutines", report.goroutines);

  json.field("calls", user_calls_in_words(report.finding.stack, stacks, *report.runtime));
  json.key("part_words").array(kMemoryPartNames, [&](const std::string_view& name) {
    json.value(
        part_in_words(id_at<MemoryPart>(static_cast<std::size_t>(&name - kMemoryPartNames.data())), report));
  });
  if (report.holders) report.holders->types.clear();
  if (report.profile) write_sites("in_use", report.profile->in_use);
  json.field("rows_left_out", left_out);
  json.key("report").raw(memory_json(report, memory.origin, stacks, false, memory.warnings));
  json.field("followed_objects", memory.origin.followed_objects);
  json.field("is_growing", is_growing(report));
  json.field("has_many_heaps", report.has_many_heaps);
  json.key("replicas").array(replica_differences(report, stacks), [&](const std::string& sentence) {
    json.value(sentence);
  });

  const MemoryDetail& detail = report.detail;
  json.key("types").array(
      first_rows(detail.allocated_types, kMemoryRowsOnPage),
      [&](const BytesRow::Type& type) { json.tuple(stacks.text(type.name), type.bytes); });
  json.key("triggers_by_step").array(detail.triggers_by_step, [&](const std::vector<TriggerRow>& rows) {
    json.array(first_rows(rows, kTriggersInStep), [&](const TriggerRow& row) {
      json.tuple(tables.stack(stacks, row.stack), tables.stack(stacks, row.blamed), name_of(row.reason),
                 row.count, row.pause, row.heap_rise);
    });
  });
}

void write_collection_marks(Json& json, const MemoryDetail& detail, std::span<const Nanos> shifts) {
  // A recording without requests has no shift. Which one is missing is unknown, so no mark can be placed.
  if (shifts.size() != detail.recordings) return;
  json.key("collections").array(detail.marks, [&](const CollectionMark& mark) {
    const Nanos start = shifts[mark.recording] + mark.start;
    // The next recording begins where this one's last request ends.
    if (mark.recording + 1 < shifts.size() && start >= shifts[mark.recording + 1]) return;
    json.tuple(start, mark.duration, mark.pause);
  });
}

}  // namespace longpole
