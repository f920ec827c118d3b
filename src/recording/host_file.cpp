#include "recording/host_file.h"

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "formats/json_fields.h"
#include "io/atomic_file.h"
#include "io/file_identity.h"
#include "io/file_source.h"
#include "io/read_to_end.h"
#include "recording/process_json.h"
#include "recording/snapshot_notes.h"

namespace longpole {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kHostFormat = 1;
constexpr std::size_t kMaxHostFileBytes = std::size_t{64} << 20;

// It is of the values and not of the text, so it survives a tool that reformats JSON.
std::string checksum_of(const HostEvidence& evidence) {
  std::uint64_t sum = 0;
  const auto add = [&](auto... values) { ((sum = scramble(sum ^ static_cast<std::uint64_t>(values))), ...); };
  add(evidence.level, evidence.from, evidence.until, evidence.sees_cgroup, evidence.quota, evidence.period);
  for (const ThreadId thread : evidence.threads) add(thread);
  for (const Stop& stop : evidence.stops) {
    add(stop.start, stop.end, stop.length, stop.ran, stop.thread);
    for (const unsigned char letter : std::string(name_of(stop.kind)) + stop.rival) add(letter);
  }
  return fmt::format("{:08x}", sum & 0xffffffff);
}

[[noreturn]] void refuse_evidence(const std::string& why) {
  throw Error(why, "");
}

Stop stop_in(const JsonFields::Value& row, Nanos base) {
  constexpr rapidjson::SizeType kColumns = 7;
  if (!row.IsArray() || row.Size() != kColumns) refuse_evidence("it is damaged");
  const auto number = [&](rapidjson::SizeType column) {
    return static_cast<Nanos>(JsonFields::number_of(row[column]));
  };
  const auto* kind = std::ranges::find(kKinds, JsonFields::text_of(row[0]), &KindTraits::name);
  const Nanos end = base + number(1);
  if (kind == kKinds.end() || !kind->is_stop || number(3) > number(2)) refuse_evidence("it is damaged");
  return {end - number(2),
          end,
          number(3),
          number(4),
          kind->kind,
          ThreadId{JsonFields::number_of(row[5])},
          std::string(JsonFields::text_of(row[6]))};
}

std::string text_of_file(const std::string& path) {
  return std::string(
      as_text(read_to_end(*open_file(path), kMaxHostFileBytes, "it", "the kernel's evidence")));
}

bool has_own_key(std::string_view text) {
  return contains(text, kHostEvidenceKey) || contains(text, kProcessEvidenceKey) ||
         contains(text, kDownstreamKey);
}

bool is_host_file(const std::string& path) {
  std::string start(64, ' ');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return has_own_key(start);
}

rapidjson::Document parse_document(std::string_view text) {
  rapidjson::Document document;
  if (document.Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size()).HasParseError())
    refuse_evidence("it is damaged");
  return document;
}

// Passes the text of the file beside `recording` to `use`, if there is one.
void read_beside(const std::string& recording, Warnings& warnings,
                 const std::function<void(std::string_view)>& use) {
  std::error_code ignored;
  std::string path = host_path(recording);
  // The recording may have been compressed since.
  if (!fs::exists(path, ignored)) path = host_path(uncompressed_name(recording));
  const bool has_own_file = fs::is_regular_file(path, ignored);
  if (!has_own_file && !note_beside(recording)) return;
  if (!has_own_file) path = summary_path(recording);
  try {
    const std::string text = text_of_file(path);
    use(text);
    if (has_own_file && !has_own_key(text)) refuse_evidence("it holds something else");
  } catch (const Error& error) {
    warnings.add(Warning::host_evidence_unusable, fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace

// Tools that hold numbers as floating point would round a clock's nanoseconds, so times count from a whole
// second.
std::string host_evidence_json(HostEvidence evidence) {
  // A process may call itself anything, and only plain text is sure to come back from JSON as it went in.
  for (Stop& stop : evidence.stops) stop.rival = printable(stop.rival);
  Nanos earliest = evidence.from;
  for (const Stop& stop : evidence.stops) earliest = std::min(earliest, stop.end);
  const Nanos base = earliest / kSecond * kSecond;

  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> json(buffer);
  const auto text = [&](std::string_view value) {
    json.String(value.data(), static_cast<rapidjson::SizeType>(value.size()));
  };
  const auto number_field = [&](const char* key, std::int64_t value) { json.Key(key) && json.Int64(value); };
  const auto text_field = [&](const char* key, std::string_view value) {
    json.Key(key);
    text(value);
  };
  json.StartObject();
  number_field("format", kHostFormat);
  text_field("checksum", checksum_of(evidence));
  text_field("level", name_of(evidence.level));
  number_field("base_s", base / kSecond);
  number_field("from_ns", evidence.from - base);
  number_field("until_ns", evidence.until - base);
  json.Key("sees_cgroup");
  json.Bool(evidence.sees_cgroup);
  number_field("quota_ns", evidence.quota);
  number_field("period_ns", evidence.period);
  text_field("shortfall", evidence.shortfall);
  json.Key("threads");
  json.StartArray();
  for (const ThreadId thread : evidence.threads) json.Uint64(index_of(thread));
  json.EndArray();
  json.Key("stops");
  json.StartArray();
  for (const Stop& stop : evidence.stops) {
    json.StartArray();
    text(name_of(stop.kind));
    for (const Nanos value : {stop.end - base, stop.end - stop.start, stop.length, stop.ran})
      json.Int64(value);
    json.Uint64(index_of(stop.thread));
    text(stop.rival);
    json.EndArray();
  }
  json.EndArray();
  json.EndObject();
  return buffer.GetString();
}

std::optional<HostEvidence> parse_host_evidence(std::string_view text) {
  const rapidjson::Document document = parse_document(text);
  if (!JsonFields(document).has(kHostEvidenceKey)) return std::nullopt;
  const JsonFields fields = JsonFields(document).object(kHostEvidenceKey);
  if (fields.number("format") > kHostFormat) refuse_evidence("a newer longpole wrote it");

  const auto time = [&](const char* name) { return static_cast<Nanos>(fields.number(name)); };
  const Nanos base = std::min(time("base_s"), kForever / 4 / kSecond) * kSecond;
  HostLevel level = HostLevel::none;
  for (const HostLevel each : {HostLevel::counters, HostLevel::switches})
    level = fields.text("level") == name_of(each) ? each : level;
  HostEvidence evidence{.level = level,
                        .from = base + time("from_ns"),
                        .until = base + time("until_ns"),
                        .sees_cgroup = fields.truth("sees_cgroup"),
                        .quota = time("quota_ns"),
                        .period = time("period_ns"),
                        .shortfall = printable(fields.text("shortfall"))};
  for (const auto& thread : fields.list("threads"))
    evidence.threads.push_back(ThreadId{JsonFields::number_of(thread)});
  for (const auto& row : fields.list("stops")) evidence.stops.push_back(stop_in(row, base));
  if (fields.text("checksum") != checksum_of(evidence)) refuse_evidence("it is damaged");
  return evidence;
}

std::string host_path(const std::string& trace) {
  return trace + std::string(kHostExtension);
}

HostFeed host_evidence_beside(const std::string& trace, Warnings& warnings) {
  HostFeed feed;
  read_beside(trace, warnings, [&](std::string_view text) {
    if (std::optional<HostEvidence> evidence = parse_host_evidence(text))
      feed = feed_of(std::move(*evidence));
  });
  return feed;
}

ProcessEvidence process_evidence_beside(const std::string& recording, Warnings& warnings) {
  ProcessEvidence evidence;
  read_beside(recording, warnings, [&](std::string_view text) {
    const rapidjson::Document document = parse_document(text);
    if (JsonFields(document).has(kProcessEvidenceKey))
      evidence = parse_process_evidence(JsonFields(document).object(kProcessEvidenceKey));
  });
  return evidence;
}

std::vector<SavedDownstream> downstream_beside(const std::string& recording) {
  std::vector<SavedDownstream> files;
  Warnings told_elsewhere;
  read_beside(recording, told_elsewhere, [&](std::string_view text) {
    if (contains(text, kDownstreamKey)) files = parse_downstream(JsonFields(parse_document(text)), recording);
  });
  return files;
}

void save_evidence(const std::string& recording, const HostFeed& feed, const ProcessEvidence& process,
                   Warnings& warnings, const std::vector<SavedDownstream>& downstream) {
  if (!can_be_read_later(recording)) return;
  const std::string path = host_path(recording);
  std::error_code ignored;
  const bool is_foreign =
      fs::exists(path, ignored) && (!fs::is_regular_file(path, ignored) || !is_host_file(path));
  if (!feed && process.empty() && downstream.empty()) {
    if (!is_foreign) fs::remove(path, ignored);
    return;
  }
  try {
    if (is_foreign) throw Error(path + " holds something else, and is left as it is", "");
    std::vector<std::string> members;
    if (feed)
      members.push_back(fmt::format("\"{}\":{}", kHostEvidenceKey, host_evidence_json(feed(-kForever))));
    if (!process.empty())
      members.push_back(fmt::format("\"{}\":{}", kProcessEvidenceKey, process_evidence_json(process)));
    if (!downstream.empty())
      members.push_back(fmt::format("\"{}\":{}", kDownstreamKey, downstream_json(downstream)));
    AtomicFile file(path);
    file.write(as_bytes(fmt::format("{{{}}}\n", fmt::join(members, ","))));
    file.commit();
  } catch (const Error& error) {
    warnings.add(Warning::host_evidence_not_saved, error.what());
  }
}

}  // namespace longpole
