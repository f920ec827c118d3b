#include "output/json/watch_json.h"

#include <algorithm>
#include <span>

#include "analysis/blame/blame.h"
#include "base/text.h"
#include "output/json/memory_json.h"

namespace longpole {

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
  json.field("function", function_label(stacks_, frame_to_blame(collection.stack, stacks_)));
  json.key("stack").stack(stacks_, collection.stack);
  write_line_(json.finish({}));
}

void WatchJson::on_allocation(const Sample& sample) {
  if (!with_samples_) return;
  const bool is_first = samples_.samples() == 0;
  first_sample_ = is_first ? sample.time : std::min(first_sample_, sample.time);
  last_sample_ = is_first ? sample.time : std::max(last_sample_, sample.time);
  samples_.add(sample);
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
  if (until - first_sample_ >= summing_time_) flush();
}

void WatchJson::flush() {
  if (samples_.samples() == 0) return;
  std::vector<BytesRow> rows = samples_.rows();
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
    start_line(json, "allocations", first_sample_ + (last_sample_ - first_sample_) / 2);
    write_bytes_row(json, row, stacks_);
    const std::string line = json.finish({});
    written += static_cast<double>(line.size());
    write_line_(line);
  }
  summing_time_ = std::max(kSecond, static_cast<Nanos>(written / kMaxSampleBytesPerSecond * kSecond));
}

}  // namespace longpole
