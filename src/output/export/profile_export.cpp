#include "output/export/profile_export.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

#include "base/text.h"
#include "formats/pprof/writer.h"
#include "output/export/exported_stacks.h"
#include "output/json/json.h"

namespace longpole {
namespace {

constexpr std::size_t kFoldedChunk = std::size_t{1} << 16;

// A folded stack has only names, in which a semicolon would start another frame.
ExportedFrame as_folded(ExportedFrame frame) {
  frame = {printable(frame.function)};
  std::ranges::replace(frame.function, ';', ',');
  return frame;
}

// The ranks that put lines in the order of their text.
std::vector<std::uint32_t> folded_order(const ExportedStacks& merged) {
  std::vector<std::pair<std::string, std::size_t>> parts;
  for (const ExportedFrame* frame : merged.frames()) {
    parts.emplace_back(frame->function, parts.size());
    parts.emplace_back(frame->function + ';', parts.size());
  }
  std::ranges::sort(parts);
  std::vector<std::uint32_t> ranks(parts.size());
  for (std::uint32_t rank = 0; rank < parts.size(); ++rank) ranks[parts[rank].second] = rank;
  return ranks;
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

void export_folded(const Profile& profile, const StackTable& stacks,
                   const std::function<void(Bytes)>& output) {
  ExportedStacks merged(stacks, as_folded);
  for (const Profile::Row& row : profile.rows) merged.add(row);
  std::string text;
  for (const ExportedStacks::Node stack : merged.in_order(folded_order(merged))) {
    for (const std::uint32_t place : merged.places_of(stack))
      text.append(merged.frames()[place]->function) += ';';
    text.back() = ' ';
    fmt::format_to(std::back_inserter(text), "{}\n", merged.value_of(stack));
    if (text.size() < kFoldedChunk) continue;
    output(as_bytes(text));
    text.clear();
  }
  output(as_bytes(text));
}

void export_speedscope(const Profile& profile, const StackTable& stacks, std::string_view source,
                       const std::function<void(Bytes)>& output) {
  ExportedStacks merged(stacks, [](ExportedFrame frame) { return frame; });
  std::int64_t total = 0;
  for (const Profile::Row& row : profile.rows) {
    if (row.value <= 0) continue;
    merged.add(row);
    total = bounded_sum(total, row.value);
  }
  std::vector<std::uint32_t> ranks(2 * merged.frames().size());
  std::iota(ranks.begin(), ranks.end(), 0);
  const std::vector<ExportedStacks::Node> samples = merged.in_order(ranks);

  Json json;
  json.field("$schema", "https://www.speedscope.app/file-format-schema.json");
  json.field("exporter", "longpole");
  json.field("name", source);
  json.key("shared").object([&] {
    json.objects("frames", merged.frames(), [&](const ExportedFrame* frame) {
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
    json.key("samples").array(samples, [&](ExportedStacks::Node sample) {
      json.array(merged.places_of(sample), [&](std::uint32_t place) { json.value(place); });
      json.drain(output);
    });
    json.key("weights").array(samples,
                              [&](ExportedStacks::Node sample) { json.value(merged.value_of(sample)); });
  });
  output(as_bytes(json.finish({})));
}

}  // namespace longpole
