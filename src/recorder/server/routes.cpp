#include "recorder/server/routes.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "output/export/metrics_page.h"
#include "output/json/json.h"
#include "recorder/server/metrics.h"
#include "runtimes/registry.h"

namespace longpole {
namespace {

constexpr std::string_view kSnapshotsPath = "/snapshots";
constexpr std::size_t kMostListed = 1000;
constexpr Nanos kLongestOrder = 30 * kSecond;

HttpResponse plain(unsigned status, std::string_view sentence) {
  return {status, "text/plain", fmt::format("{}\n", sentence)};
}

HttpResponse wrong_method(const char* allowed) {
  HttpResponse response = plain(405, fmt::format("This route takes {}.", allowed));
  response.headers.push_back({"Allow", allowed});
  return response;
}

void write_names(Json& json, const std::string& snapshot) {
  json.field("name", snapshot);
  json.field("summary", std::filesystem::path(snapshot).replace_extension(".json").string());
}

struct PlacedOrder {
  std::string target;
  SnapshotOrders::Receipt receipt;
};

// Returns nothing while a snapshot is still pending and the deadline has not passed.
std::optional<HttpResponse> outcome_of(const std::vector<PlacedOrder>& orders, Nanos deadline) {
  const auto is_settled = [](const PlacedOrder& order) { return SnapshotOrders::is_settled(order.receipt); };
  if (!std::ranges::all_of(orders, is_settled) && monotonic_now() < deadline) return std::nullopt;
  std::vector<std::pair<std::string, std::string>> written;
  Warnings warnings;
  for (const PlacedOrder& order : orders) {
    try {
      if (is_settled(order)) written.emplace_back(order.target, order.receipt.get());
    } catch (const std::future_error&) {
      warnings.add(Warning::snapshot_failed, order.target + "; the recorder's log says why");
    }
  }
  Json json;
  json.objects("snapshots", written, [&](const auto& each) {
    json.field("target", each.first);
    write_names(json, each.second);
  });
  unsigned status = written.empty() ? 503 : 200;
  if (!std::ranges::all_of(orders, is_settled)) status = 202;
  return HttpResponse{status, "application/json", json.finish(warnings)};
}

}  // namespace

HttpResponse Routes::answer(const HttpRequest& request) {
  const std::size_t mark = std::min(request.target.find('?'), request.target.size());
  std::string_view path = std::string_view(request.target).substr(0, mark);
  const bool is_get = request.method == "GET";
  if (path == "/healthz") return is_get ? health() : wrong_method("GET");
  if (path == "/metrics") {
    if (!is_get) return wrong_method("GET");
    return {200, std::string(MetricsPage::kContentType), metrics_text(targets_)};
  }
  if (path != kSnapshotsPath && !path.starts_with("/snapshots/"))
    return plain(404, "The routes are /metrics, /healthz, /snapshots and /snapshots/NAME.");

  if (std::optional<HttpResponse> refusal = access_.refusal(request)) return std::move(*refusal);
  path.remove_prefix(std::min(kSnapshotsPath.size() + 1, path.size()));
  if (!path.empty()) return is_get ? send_snapshot(path) : wrong_method("GET");
  if (request.method == "POST")
    return order_snapshots(request.target.substr(std::min(mark + 1, request.target.size())));
  return is_get ? list_snapshots() : wrong_method("GET, POST");
}

// Always 200, since a target being down is no reason to restart the recorder or take its pod out of service.
HttpResponse Routes::health() const {
  Json json;
  json.objects("targets", targets_, [&](const TargetStatus* target) {
    json.field("target", target->name);
    json.field("recording", target->is_recording.load());
  });
  return {200, "application/json", json.finish({})};
}

HttpResponse Routes::list_snapshots() const {
  std::vector<SnapshotStore::File> files = store_.files();
  std::erase_if(files, [](const SnapshotStore::File& file) { return file.name.ends_with(".json"); });
  std::ranges::reverse(files);
  Json json;
  json.field("count", files.size());
  files.resize(std::min(files.size(), kMostListed));
  json.objects("snapshots", files, [&](const SnapshotStore::File& file) {
    write_names(json, file.name);
    json.field("bytes", file.bytes);
  });
  return {200, "application/json", json.finish({})};
}

HttpResponse Routes::send_snapshot(std::string_view name) const {
  std::vector<std::string> candidates{std::string(name)};
  for (const Runtime* runtime : all_runtimes())
    candidates.push_back(fmt::format("{}{}", name, runtime->traits().trace_extension));
  for (const std::string& whole : candidates) {
    FileDescriptor file = store_.open(whole);
    if (!file.is_open()) continue;
    if (whole.ends_with(".json")) return {.content_type = "application/json", .file = std::move(file)};
    return {.content_type = "application/octet-stream",
            .headers = {{"Content-Disposition", fmt::format("attachment; filename=\"{}\"", whole)}},
            .file = std::move(file)};
  }
  return plain(404, "There is no such snapshot. /snapshots lists them.");
}

HttpResponse Routes::order_snapshots(std::string query) {
  const std::optional<std::string> only = take_parameter(query, "target");
  std::vector<TargetStatus*> chosen = targets_;
  std::erase_if(chosen, [&](const TargetStatus* target) { return only && target->name != *only; });
  if (chosen.empty()) return plain(404, "There is no such target. /healthz lists them.");

  const Nanos now = monotonic_now();
  while (!ordered_at_.empty() && now - ordered_at_.front() >= 60 * kSecond) ordered_at_.pop_front();
  if (ordered_at_.size() == kOrdersAMinute) {
    HttpResponse response =
        plain(429, fmt::format("Snapshots can be asked for {} times a minute.", kOrdersAMinute));
    response.headers.push_back({"Retry-After", std::to_string(60 - (now - ordered_at_.front()) / kSecond)});
    return response;
  }
  ordered_at_.push_back(now);

  std::vector<PlacedOrder> orders;
  for (TargetStatus* target : chosen) {
    if (target->is_recording) orders.push_back({target->name, target->orders.place()});
  }
  if (orders.empty()) return plain(503, "Nothing is being recorded. The recorder's log says why.");
  return {.later = [orders, deadline = now + kLongestOrder] { return outcome_of(orders, deadline); }};
}

}  // namespace longpole
