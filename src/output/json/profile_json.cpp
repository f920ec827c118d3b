#include <algorithm>
#include <array>

#include "output/json/json.h"
#include "output/profile_output.h"

namespace longpole {

std::string profile_json(const Profile& profile, const StackTable& stacks, const ProfileView& view,
                         const Warnings& warnings) {
  Json json;
  json.field("source", view.source);
  json.field("type", profile.type);
  json.field("unit", profile.unit);
  constexpr std::array kMeasures{"span", "since_start", "level", "change"};
  json.field("measure", kMeasures.at(index_of(profile.measure)));
  json.field("total", profile.total());
  json.field("count", profile.count());
  json.field("duration_ns", profile.duration);
  if (view.unfiltered_total) json.field("unfiltered_total", *view.unfiltered_total);
  if (view.endpoint) json.field("endpoint", *view.endpoint);
  if (view.requests) json.field("requests", *view.requests);
  json.key("types").array(view.types, [&](const std::string& type) { json.value(type); });

  const bool is_split = profile.has_kinds();
  if (is_split) {
    json.field("on_cpu", profile.total_on_cpu());
    json.field("off_cpu", profile.total() - profile.total_on_cpu());
  }
  const auto write_entry = [&](const ProfileEntry& entry) {
    const Frame& frame = stacks.frame(entry.frame);
    json.field("function", function_label(stacks, entry.frame));
    if (frame.file != TextId::none) json.field("file", stacks.text(frame.file));
    if (view.granularity == Granularity::lines) json.field("line", frame.line);
    json.field("flat", entry.flat);
    json.field("cum", entry.cum);
    if (!is_split) return;
    json.field("cum_on_cpu", entry.cum_on_cpu);
    json.field("cum_off_cpu", entry.cum - entry.cum_on_cpu);
  };

  std::vector<ProfileEntry> entries = profile_entries(profile, stacks, view.order, view.granularity);
  entries.resize(std::min(entries.size(), view.top.value_or(entries.size())));
  json.objects("functions", entries, write_entry);
  if (view.as_tree) {
    json.objects("tree", profile_tree(profile, stacks, view.granularity, kLeastTreeShare),
                 [&](const TreeNode& node) {
                   json.field("depth", node.depth);
                   write_entry(node.entry);
                 });
  }
  return json.finish(warnings);
}

}  // namespace longpole
