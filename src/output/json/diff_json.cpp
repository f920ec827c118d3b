#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/blame/blame.h"
#include "output/diff_output.h"
#include "output/json/json.h"
#include "output/json/latency_json.h"

namespace longpole {
namespace {

std::int64_t rounded(double amount) {
  return std::llround(std::clamp(amount, -0x1p62, 0x1p62));
}

void write_change(Json& json, const EndpointChange& change, const StackTable& stacks) {
  constexpr std::array kVerdicts{"slower", "faster", "unchanged"};
  json.field("name", change.name);
  json.field("verdict", kVerdicts.at(index_of(change.trend)));
  if (change.trend != Trend::unchanged) json.field("changed_at", change.is_of_p99 ? "p99" : "p50");
  json.field("too_few_episodes", change.has_too_few_episodes);
  json.field("over_limit", change.is_over_limit);
  json.field("requests_before", change.before.count);
  json.field("requests_after", change.after.count);
  json.field("p50_before_ns", change.before.p50);
  json.field("p50_after_ns", change.after.p50);
  json.field("p99_before_ns", change.before.p99);
  json.field("p99_after_ns", change.after.p99);
  if (change.unfinished) write_unfinished(json, *change.unfinished, stacks);
  json.objects("causes", change.causes, [&](const EndpointChange::Cause& cause) {
    write_blame(json, cause.blame, stacks);
    json.field("change_ns", cause.change);
    json.key("stack").stack(stacks, site_of(cause.blame.chain, stacks).stack);
  });
}

void write_totals(Json& json, const ProfileChanges& changes) {
  constexpr std::array kBases{"none", "time", "requests"};
  constexpr std::array kVerdicts{"grew", "shrank", "unchanged"};
  json.field("type", changes.type);
  json.field("unit", changes.unit);
  json.field("verdict", kVerdicts.at(index_of(changes.trend)));
  json.field("scaled_by", kBases.at(index_of(changes.basis)));
  json.field("scale", changes.scale);
  json.field("common_factor", changes.common_factor);
  json.field("total_before", rounded(changes.total_before));
  json.field("total_after", rounded(changes.total_after));
}

}  // namespace

std::string diff_json(const Changes& changes, const StackTable& stacks, const Warnings& warnings) {
  Json json;
  json.field("before", changes.before);
  json.field("after", changes.after);
  json.field("over_limit", changes.is_over_limit());

  const LatencyChanges latency = changes.latency.value_or(LatencyChanges{});
  if (latency.backlog)
    write_finding(json, word_finding(*latency.backlog, {.runtime = changes.runtime}, stacks),
                  *latency.backlog);
  json.objects("endpoints", latency.endpoints, [&](const auto& each) { write_change(json, each, stacks); });
  json.key("added_endpoints").array(latency.added, [&](const std::string& name) { json.value(name); });
  json.key("removed_endpoints").array(latency.removed, [&](const std::string& name) { json.value(name); });

  if (changes.profile) write_totals(json, *changes.profile);
  json.objects("functions", changes.profile.value_or(ProfileChanges{}).functions, [&](const auto& function) {
    json.field("function", function_label(stacks, function.frame));
    json.field("change", rounded(function.change()));
    json.field("before", rounded(function.before));
    json.field("after", rounded(function.after));
    json.key("stack").stack(stacks, function.stack);
  });
  return json.finish(warnings);
}

}  // namespace longpole
