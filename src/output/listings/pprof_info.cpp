#include "output/listings/pprof_info.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "base/time.h"
#include "formats/pprof/units.h"
#include "output/json/json.h"
#include "output/text/amounts.h"

namespace longpole {
namespace {

std::vector<std::int64_t> totals_of(const pprof::Profile& profile) {
  std::vector<std::int64_t> totals(profile.sample_types.size());
  for (const pprof::Profile::Sample& sample : profile.samples) {
    for (std::size_t type = 0; type < totals.size(); ++type) {
      // Unsigned, so that a damaged profile's sum wraps rather than overflows.
      totals[type] =
          static_cast<std::int64_t>(static_cast<std::uint64_t>(totals[type]) + sample.values[type]);
    }
  }
  return totals;
}

}  // namespace

std::string pprof_info_text(const pprof::Profile& profile, std::string_view name, TextStyle style) {
  std::vector<std::vector<std::string>> facts;
  if (profile.time_ns > 0) facts.push_back({"Taken", format_rfc3339(WallTime{profile.time_ns})});
  if (profile.duration_ns > 0) facts.push_back({"Duration", format_duration(profile.duration_ns)});
  facts.push_back({"Stacks", fmt::format("{}, through {}", with_commas(profile.samples.size()),
                                         counted(profile.functions.size(), "function"))});
  const std::vector<std::int64_t> totals = totals_of(profile);
  for (std::size_t index = 0; index < totals.size(); ++index) {
    const pprof::Profile::ValueType& type = profile.sample_types[index];
    const pprof::Unit unit = pprof::unit_named(profile.strings[type.unit]);
    facts.push_back({printable(profile.strings[type.type]),
                     format_amount(static_cast<double>(totals[index] * unit.size), unit.base)});
  }
  std::string text = fmt::format("{}: pprof profile{}\n\n", style.strong(printable(name)),
                                 profile.is_text ? ", in text" : "");
  for (const std::string& line : table_lines("ll", facts)) text += line + '\n';
  return text;
}

std::string pprof_info_json(const pprof::Profile& profile, std::string_view compression,
                            const Warnings& warnings) {
  Json json;
  json.field("format", "pprof");
  json.field("version", fmt::format("{}{}{}", profile.is_text ? "text" : "proto",
                                    compression.empty() ? "" : "+", compression));
  json.field("duration_ns", profile.duration_ns);
  json.field("truncated", profile.is_cut);
  if (profile.time_ns > 0) json.field("start", format_rfc3339(WallTime{profile.time_ns}));
  json.key("sample_types").array(profile.sample_types, [&](const auto& type) {
    json.value(profile.label_of(type));
  });
  json.key("totals").array(totals_of(profile), [&](std::int64_t total) { json.value(total); });
  json.field("default_sample_type", profile.label_of(profile.sample_types[profile.default_sample_type]));
  json.field("period", profile.period);
  json.field("samples", profile.samples.size());
  json.field("labelled_samples",
             std::ranges::count_if(profile.samples, [](const auto& each) { return !each.labels.empty(); }));
  json.field("locations", profile.locations.size());
  json.field("functions", profile.functions.size());
  json.field("mappings", profile.mapping_count);
  return json.finish(warnings);
}

}  // namespace longpole
