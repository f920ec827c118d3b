#include "recording/snapshot_notes.h"

#include <filesystem>
#include <fstream>
#include <iterator>

#include "formats/json_fields.h"
#include "io/file_identity.h"

namespace longpole {
namespace {

constexpr std::uintmax_t kMaxSummaryBytes = std::uintmax_t{64} << 20;
constexpr std::size_t kMaxGrowthRows = 20;

std::optional<SnapshotNote::SlowRequest> slow_request_in(const JsonFields& request) {
  if (!request.has_number("duration_ns")) return std::nullopt;
  return {{std::string(request.text("endpoint")), RequestId::parse(request.text("id")),
           request.duration("duration_ns"), request.truth("still_running")}};
}

std::optional<SnapshotNote> read_note(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) ||
      std::filesystem::file_size(path, ignored) > kMaxSummaryBytes)
    return std::nullopt;
  std::ifstream file(path);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  rapidjson::Document document;
  if (document.Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size()).HasParseError())
    return std::nullopt;
  const JsonFields summary(document);
  if (summary.text("type") != "summary" || summary.text("snapshot").empty()) return std::nullopt;

  const auto field = [&](const char* name) { return std::string(summary.text(name)); };
  SnapshotNote note{(path.parent_path() / std::filesystem::path(field("snapshot")).filename()).string(),
                    field("target"),
                    field("time"),
                    field("trigger"),
                    field("reason"),
                    field("answer"),
                    slow_request_in(summary.object("request"))};
  note.host = field("host");
  for (const auto& each : summary.object("heap_profile").list("retained")) {
    const JsonFields row(each);
    if (note.heap_growth.size() < kMaxGrowthRows)
      note.heap_growth.push_back({std::string(row.text("function")), row.number("bytes")});
  }
  for (const auto& each : summary.list("warnings"))
    note.warnings.emplace_back(JsonFields(each).text("code"), JsonFields(each).text("message"));
  return note;
}

}  // namespace

std::string summary_path(const std::string& snapshot) {
  return uncompressed_name(snapshot).replace_extension(".json");
}

std::optional<SnapshotNote> note_beside(const std::string& snapshot) {
  std::optional<SnapshotNote> note = read_note(summary_path(snapshot));
  if (note) note->file = snapshot;
  return note;
}

std::string snapshot_for(const std::string& source) {
  const std::optional<SnapshotNote> note = source.ends_with(".json") ? read_note(source) : std::nullopt;
  return note ? note->file : source;
}

}  // namespace longpole
