#include "output/export/profile_export.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "base/text.h"
#include "formats/pprof/writer.h"
#include "output/json/json.h"

namespace longpole {
namespace {

struct ExportedFrame {
  std::string function;
  std::string_view file;

  auto operator<=>(const ExportedFrame&) const = default;
};

// Outermost first, and never empty.
std::vector<ExportedFrame> exported_frames(const Profile::Row& row, const StackTable& stacks) {
  std::vector<ExportedFrame> frames;
  if (row.kind)
    frames.push_back({is_on_cpu(*row.kind) ? "[on CPU]" : fmt::format("[off CPU: {}]", name_of(*row.kind))});
  for (const StackId at :
       row.stack == StackId::none ? std::vector{row.stack} : stacks.outermost_first(row.stack))
    frames.push_back({std::string(function_label(stacks, at)), stacks.text(stacks.frame(at).file)});
  return frames;
}

std::string_view speedscope_unit(std::string_view unit) {
  constexpr std::array kKnown{"nanoseconds", "microseconds", "milliseconds", "seconds", "bytes"};
  return std::ranges::count(kKnown, unit) > 0 ? unit : "none";
}

}  // namespace

std::string export_pprof(const Profile& profile, const StackTable& stacks) {
  // Sample counts are written beside the values, so that a later `diff` can estimate their noise.
  const bool with_counts = profile.unit != kCount && profile.count() > 0;
  pprof::Writer::Header header{.default_sample_type = profile.type,
                               .time_ns = static_cast<Nanos>(profile.start.value_or(WallTime{})),
                               .duration_ns = profile.duration};
  // This is how Go marks a count of live things, such as goroutines, which a reader must not sum over time.
  if (!profile.is_cumulative() && profile.unit == kCount) {
    header.period_type = {profile.type, kCount};
    header.period = 1;
  }
  if (with_counts) header.sample_types.push_back({"samples", kCount});
  header.sample_types.push_back({profile.type, profile.unit});

  pprof::Writer writer(header);
  for (const Profile::Row& row : profile.rows) {
    std::vector<pprof::Writer::Frame> frames;
    StackId at = row.stack;
    do {
      frames.push_back(
          {function_label(stacks, at), stacks.text(stacks.frame(at).file), stacks.frame(at).line});
      at = stacks.caller(at);
    } while (at != StackId::none);
    std::vector<pprof::Writer::Label> labels;
    if (const std::optional<Kind> kind = row.kind) labels.push_back({"state", name_of(*kind)});
    const std::array values{row.count, row.value};
    writer.add_sample(frames, std::span(values).last(header.sample_types.size()), labels);
  }
  return writer.finish();
}

std::string export_folded(const Profile& profile, const StackTable& stacks) {
  std::map<std::string, std::int64_t> lines;
  for (const Profile::Row& row : profile.rows) {
    std::string line;
    for (const ExportedFrame& frame : exported_frames(row, stacks)) {
      std::string name = printable(frame.function);
      std::ranges::replace(name, ';', ',');
      line += (line.empty() ? "" : ";") + name;
    }
    std::int64_t& sum = lines[line];
    sum = bounded_sum(sum, row.value);
  }
  std::string text;
  for (const auto& [line, value] : lines) {
    if (value > 0) text += fmt::format("{} {}\n", line, value);
  }
  return text;
}

std::string export_speedscope(const Profile& profile, const StackTable& stacks, std::string_view source) {
  std::map<ExportedFrame, std::size_t> places;
  std::vector<const ExportedFrame*> frames;
  std::map<std::vector<std::size_t>, std::int64_t> samples;
  std::int64_t total = 0;
  for (const Profile::Row& row : profile.rows) {
    if (row.value <= 0) continue;
    std::vector<std::size_t> sample;
    for (ExportedFrame& frame : exported_frames(row, stacks)) {
      const auto [place, is_new] = places.try_emplace(std::move(frame), frames.size());
      if (is_new) frames.push_back(&place->first);
      sample.push_back(place->second);
    }
    std::int64_t& weight = samples[sample];
    weight = bounded_sum(weight, row.value);
    total = bounded_sum(total, row.value);
  }

  Json json;
  json.field("$schema", "https://www.speedscope.app/file-format-schema.json");
  json.field("exporter", "longpole");
  json.field("name", source);
  json.key("shared").object([&] {
    json.objects("frames", frames, [&](const ExportedFrame* frame) {
      json.field("name", frame->function);
      if (!frame->file.empty()) json.field("file", frame->file);
    });
  });
  json.objects("profiles", std::span(&profile, 1), [&](const Profile& only) {
    json.field("type", "sampled");
    json.field("name", fmt::format("{}: {}", source, only.type));
    json.field("unit", speedscope_unit(only.unit));
    json.field("startValue", 0);
    json.field("endValue", total);
    json.key("samples").array(samples, [&](const auto& sample) {
      json.array(sample.first, [&](std::size_t place) { json.value(place); });
    });
    json.key("weights").array(samples, [&](const auto& sample) { json.value(sample.second); });
  });
  return json.finish({});
}

}  // namespace longpole
