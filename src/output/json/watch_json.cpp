#include "output/json/watch_json.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/blame/blame.h"
#include "analysis/blame/byte_blamer.h"
#include "base/text.h"
#include "output/json/memory_json.h"

namespace longpole {
namespace {

constexpr std::uint64_t kLargeMove = 16'000'000;
constexpr std::size_t kStretchesOfLargeMove = 10;
constexpr std::uint64_t kFewestGoroutinesLogged = 10;

}  // namespace

void WatchJson::begin(const RuntimeTraits& runtime, std::optional<WallTime> start) {
  runtime_ = &runtime;
  start_ = start.value_or(wall_now());
}

void WatchJson::start_line(Json& json, std::string_view type, Nanos time) const {
  json.field("type", type);
  json.field("runtime", runtime_->name);
  json.field("time", format_rfc3339(WallTime{static_cast<Nanos>(start_) + time}));
  json.field("offset_ns", time);
}

void WatchJson::on_collection(const Collection& collection) {
  Json json;
  start_line(json, "gc", collection.time);
  json.field("reason", name_of(collection.reason));
  if (collection.generation) {
    json.field("generation", *collection.generation);
  } else {
    json.key("generation").null();
  }
  json.field("heap_bytes", collection.heap_bytes);
  json.field("allocated_bytes", collection.allocated_bytes);
  json.field("pause_ns", collection.pause);
  json.field("duration_ns", collection.duration);
  if (collection.is_full) json.field("full", true);
  if (collection.is_background) json.field("background", true);
  if (collection.shares_trigger) json.field("shares_trigger", true);
  if (collection.committed_bytes > 0) json.field("committed_bytes", collection.committed_bytes);
  if (collection.finalizers_waiting > 0) json.field("finalizers_waiting", collection.finalizers_waiting);
  if (collection.is_short_of_memory) json.field("short_of_memory", true);
  json.field("function", function_label(stacks_, frame_to_blame(collection.stack, stacks_)));
  json.key("stack").stack(stacks_, collection.stack);
  write_line_(json.finish({}));
}

void WatchJson::on_allocation(const Sample& sample) {
  if (spell_evidence_ == nullptr) return;
  if (moments_.empty()) summing_from_ = std::max(covered_, sample.time);
  samples_.add(sample);
  auto& [bytes, byte_seconds] = moments_[call_site_of(sample.stack, stacks_)];
  bytes += static_cast<double>(sample.bytes);
  byte_seconds += static_cast<double>(sample.bytes) * in_seconds(sample.time);
}

// A line has few readings, unless the memory moved by much.
void WatchJson::on_process(const ProcessEvidence& evidence) {
  if (spell_evidence_ == nullptr || evidence.readings.empty()) return;
  ProcessEvidence brief = evidence;
  const auto [lowest, highest] = std::ranges::minmax(brief.readings, {}, &ProcessReading::rss);
  brief.thin_to(highest.rss() - lowest.rss() > kLargeMove ? kStretchesOfLargeMove : 1);
  for (GoroutineDump& dump : brief.dumps)
    std::erase_if(dump.groups, [](const GoroutineGroup& group) {
      return group.count < kFewestGoroutinesLogged && !group.runs_finalizers;
    });
  Json json;
  start_line(json, "process",
             std::max<Nanos>(static_cast<Nanos>(brief.readings.back().time) - static_cast<Nanos>(start_), 0));
  json.key("process_evidence").raw(spell_evidence_(brief) + '\n');
  write_line_(json.finish({}));
}

void WatchJson::on_lost(Nanos time, std::uint64_t events) {
  Json json;
  start_line(json, "lost", time);
  json.field("events", events);
  Warnings warnings;
  warnings.add(Warning::events_lost, counted(events, "event"));
  write_line_(json.finish(warnings));
}

void WatchJson::on_covered(Nanos /*from*/, Nanos until) {
  covered_ = until;
  if (until - summing_from_ >= summing_time_) flush();
}

void WatchJson::flush() {
  if (moments_.empty()) return;
  std::vector<BytesRow> rows = samples_.rows_by_call_site();
  samples_.clear();
  if (rows.size() > kMaxSampleLines) {
    BytesRow rest;
    for (const BytesRow& row : std::span(rows).subspan(kMaxSampleLines)) {
      rest.bytes += row.bytes;
      rest.samples += row.samples;
    }
    rows.resize(kMaxSampleLines);
    rows.push_back(rest);
  }
  double written = 0;
  for (const BytesRow& row : rows) {
    Json json;
    const auto [bytes, byte_seconds] = moments_[call_site_of(row.stack, stacks_)];
    start_line(json, "allocations", bytes > 0 ? std::llround(byte_seconds / bytes * kSecond) : summing_from_);
    write_bytes_row(json, row, stacks_, *runtime_);
    const std::string line = json.finish({});
    written += static_cast<double>(line.size());
    write_line_(line);
  }
  moments_.clear();
  summing_time_ = std::max(kSecond, static_cast<Nanos>(written / kMaxSampleBytesPerSecond * kSecond));
}

}  // namespace longpole
