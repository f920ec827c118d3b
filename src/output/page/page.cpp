#include "output/page/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <span>
#include <string_view>

#include "base/text.h"
#include "model/profile_type.h"
#include "output/page/page_assets.h"
#include "output/page/page_flames.h"
#include "output/page/page_latency.h"
#include "output/page/page_memory.h"
#include "output/page/page_timelines.h"
#include "output/words/chain_words.h"

namespace longpole {
namespace {

// Timelines get whatever the rest of the page leaves of kPageBytes, clamped to the two limits after it.
constexpr std::size_t kPageBytes = 8'000'000;
constexpr std::size_t kFewestTimelineBytes = 500'000;
constexpr std::size_t kMostTimelineBytes = 4'000'000;
// Profiles share kWholeFlameBytes equally. A flame graph that exceeds its share is cut to kNodesInFlame.
constexpr std::size_t kWholeFlameBytes = 4'000'000;
constexpr std::size_t kNodesInFlame = 8000;
constexpr std::size_t kMaxSnapshotsListed = 200;

void write_source(Json& json, const Findings& findings, const std::string& flags,
                  const RuntimeTraits& runtime) {
  json.field("source", findings.name);
  json.field("description", findings.description);
  if (findings.runtime != nullptr) json.field("runtime", findings.runtime->name);
  std::string arguments;
  for (const std::string& file : findings.files) arguments += " " + shell_word(file);
  json.field("arguments", arguments.empty() ? "" : arguments.substr(1));
  json.field("flags", flags);
  json.key("kinds").array(
      kKinds, [&](const KindTraits& each) { json.tuple(each.name, kind_in_words(each.kind, runtime)); });
}

void write_runtimes(Json& json, std::span<const RuntimeTraits* const> runtimes) {
  json.objects("runtimes", runtimes, [&](const RuntimeTraits* runtime) {
    json.field("name", runtime->name);
    json.field("label", runtime->label);
    json.field("target", runtime->target);
    json.field("timeline_row", runtime->timeline_row);
    json.field("async_wait", runtime->async_wait);
    json.field("leaks_file", runtime->leaks_file);
    json.field("has_allocation_samples", runtime->has_allocation_samples);
  });
}

void write_snapshot(Json& json, const SnapshotNote& note) {
  json.field("file", note.file);
  json.field("host", note.host);
  json.field("target", note.target);
  json.field("time", note.time);
  json.field("trigger", note.trigger);
  json.field("reason", note.reason);
  json.field("answer", note.answer);
  if (const auto& request = note.request) {
    json.key("request").object([&] {
      json.field("endpoint", request->endpoint);
      if (request->id) json.field("id", request->id->to_string());
      json.field("duration_ns", request->duration);
      json.field("still_running", request->is_unfinished);
    });
  }
  json.key("heap_growth").array(note.heap_growth, [&](const auto& row) {
    json.tuple(row.function, row.bytes);
  });
  json.objects("warnings", note.warnings, [&](const auto& warning) {
    json.field("code", warning.first);
    json.field("message", warning.second);
  });
}

// Adds profiles derived from the memory findings, unless there already is a profile of the same type.
std::vector<ProfileFindings> all_profiles(const Findings& findings) {
  std::vector<ProfileFindings> all = findings.profiles;
  const auto add = [&](ProfileType type, const MemoryFindings& memory,
                       const std::vector<Profile::Row>& rows) {
    const auto is_same = [&](const ProfileFindings& each) { return each.profile.type == name_of(type); };
    if (rows.empty() || std::ranges::any_of(all, is_same)) return;
    all.push_back({memory.stacks,
                   {.type = std::string(name_of(type)), .unit = std::string(unit_of(type)), .rows = rows},
                   memory.warnings});
  };
  for (const auto* memory : {&findings.heap_profile, &findings.memory}) {
    if (!*memory) continue;
    add(ProfileType::alloc_space, **memory, (*memory)->report.detail.allocation_stacks);
    add(ProfileType::gc_triggers, **memory, (*memory)->report.detail.trigger_stacks);
  }
  return all;
}

void write_profiles(Json& json, PageTables& tables, const Findings& findings) {
  const std::vector<ProfileFindings> profiles = all_profiles(findings);
  json.objects("profiles", profiles, [&](const ProfileFindings& each) {
    write_flame(json, tables, each.profile, *each.stacks,
                {kWholeFlameBytes / profiles.size(), kNodesInFlame});
    write_top_functions(json, tables, each.profile, *each.stacks);
    json.field("is_of_memory", static_cast<std::size_t>(&each - profiles.data()) >= findings.profiles.size());
    json.warnings(each.warnings);
  });
}

std::string page_data(const Findings& findings, const std::string& flags,
                      std::span<const RuntimeTraits* const> runtimes) {
  const RuntimeTraits& runtime = findings.runtime != nullptr ? *findings.runtime : kUnknownRuntime;
  Json json;
  PageTables tables;
  write_source(json, findings, flags, runtime);
  write_runtimes(json, runtimes);
  json.objects("snapshots",
               std::span(findings.snapshots).first(std::min(findings.snapshots.size(), kMaxSnapshotsListed)),
               [&](const SnapshotNote& note) { write_snapshot(json, note); });
  if (const auto& absence = findings.no_latency)
    json.key("no_latency").tuple(absence->cause, absence->next_step);
  if (const auto& memory = findings.memory)
    json.key("memory").object([&] { write_page_memory(json, tables, *memory); });
  if (const auto& heap = findings.heap_profile)
    json.key("heap_profile").object([&] { write_page_memory(json, tables, *heap); });
  write_profiles(json, tables, findings);

  if (const auto& latency = findings.latency) {
    const std::size_t in_full = write_page_latency(json, tables, findings, *latency, runtime);
    json.key("recordings").array(latency->shifts, [&](Nanos shift) { json.value(shift); });
    if (findings.memory) write_collection_marks(json, findings.memory->report.detail, latency->shifts);
    const std::size_t room = kPageBytes - std::min(kPageBytes, json.size() + tables.bytes());
    write_timelines(json, tables,
                    std::span(latency->details).first(latency->tracing.can_explain ? in_full : 0),
                    *latency->stacks, runtime, std::clamp(room, kFewestTimelineBytes, kMostTimelineBytes));
  }
  tables.write(json);
  return json.finish(findings.warnings);
}

std::string data_of_all(std::span<const Findings> services, const std::string& flags,
                        std::span<const RuntimeTraits* const> runtimes) {
  if (services.size() == 1) return page_data(services.front(), flags, runtimes);
  Json json;
  json.key("services").array(services, [&](const Findings& each) {
    json.raw(page_data(each, flags, runtimes));
  });
  return json.finish({});
}

// Escapes "<", so that the data cannot close its script element. In JSON, only a string can contain one.
std::string safe_in_script(std::string json) {
  boost::replace_all(json, "<", "\\u003c");
  return json;
}

// The charts read each kind's colour and texture from these properties.
std::string kind_styles() {
  std::string light;
  std::string dark;
  for (const KindTraits& kind : kKinds) {
    light += fmt::format("--{0}: {1}; --{0}-texture: {2};\n", kind.name, kind.look.light_colour,
                         kind.look.texture);
    dark += fmt::format("--{}: {};\n", kind.name, kind.look.dark_colour);
  }
  return fmt::format(":root {{\n{}}}\n:root[data-theme=dark] {{\n{}}}\n", light, dark);
}

}  // namespace

std::string report_page(std::span<const Findings> services, const std::string& flags,
                        std::span<const RuntimeTraits* const> runtimes) {
  const PageAssets assets = page_assets();
  return fmt::format(fmt::runtime(assets.html), fmt::arg("styles", assets.styles),
                     fmt::arg("kind_styles", kind_styles()), fmt::arg("script", assets.script),
                     fmt::arg("data", safe_in_script(data_of_all(services, flags, runtimes))));
}

}  // namespace longpole
