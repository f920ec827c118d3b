#include "recording/process_json.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "formats/json_fields.h"

namespace longpole {
namespace {

constexpr std::uint64_t kProcessFormat = 1;
constexpr std::array<std::string_view, 4> kOwnerNames{"runtime", "standard_library", "dependency", "user"};

class EvidenceWriter {
 public:
  std::string write(const ProcessEvidence& evidence) {
    json_.StartObject();
    number("format", kProcessFormat);
    objects("readings", evidence.readings, [this](const ProcessReading& reading) {
      text("time", format_rfc3339(reading.time));
      for (const ReadingFigure& figure : kReadingFigures) number(figure.name, reading.*figure.member);
      if (!reading.growing_file.empty()) text("growing_file", reading.growing_file);
    });
    objects("goroutine_dumps", evidence.dumps, [this](const GoroutineDump& dump) {
      text("time", format_rfc3339(dump.time));
      number("total", dump.total);
      objects("groups", dump.groups, [this](const GoroutineGroup& group) { write_group(group); });
    });
    json_.EndObject();
    return buffer_.GetString();
  }

 private:
  void write_group(const GoroutineGroup& group) {
    const auto write_frame = [this](const SpelledFrame& frame) {
      text("function", frame.function);
      text("file", frame.file);
      number("line", frame.line);
      text("owner", kOwnerNames.at(index_of(frame.owner)));
    };
    number("count", group.count);
    number("leaked", group.leaked);
    number("finalizers", group.runs_finalizers ? 1 : 0);
    text("wait_on", traits_of(group.wait_on).name);
    objects("stack", group.stack, write_frame);
    objects("creator", group.creator, write_frame);
  }

  void number(const char* key, std::uint64_t value) {
    if (value > 0) json_.Key(key) && json_.Uint64(value);
  }

  void text(const char* key, std::string_view value) {
    const std::string valid = valid_utf8(value);
    json_.Key(key) && json_.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  }

  template <class Item, class WriteFields>
  void objects(const char* key, const std::vector<Item>& items, WriteFields write_fields) {
    if (items.empty()) return;
    json_.Key(key) && json_.StartArray();
    for (const Item& item : items) {
      json_.StartObject();
      write_fields(item);
      json_.EndObject();
    }
    json_.EndArray();
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> json_{buffer_};
};

WallTime time_in(const JsonFields& fields) {
  const std::optional<WallTime> time = parse_rfc3339(fields.text("time"));
  if (!time || static_cast<Nanos>(*time) < 0 || static_cast<Nanos>(*time) > kForever / 2)
    throw Error("it is damaged", "");
  return *time;
}

ProcessReading reading_in(const JsonFields& fields) {
  ProcessReading reading{time_in(fields)};
  for (const ReadingFigure& figure : kReadingFigures) {
    if (fields.has(figure.name) && !fields.has_number(figure.name)) throw Error("it is damaged", "");
    reading.*figure.member = fields.number(figure.name);
  }
  reading.growing_file = fields.text("growing_file");
  return reading;
}

std::vector<SpelledFrame> frames_in(std::span<const JsonFields::Value> list) {
  std::vector<SpelledFrame> frames;
  for (const JsonFields::Value& value : list) {
    const JsonFields frame(value);
    const auto* owner = std::ranges::find(kOwnerNames, frame.text("owner"));
    frames.push_back(
        {std::string(frame.text("function")), std::string(frame.text("file")),
         static_cast<std::uint32_t>(frame.number("line")),
         owner == kOwnerNames.end() ? Owner::runtime : static_cast<Owner>(owner - kOwnerNames.begin())});
  }
  return frames;
}

GoroutineDump dump_in(const JsonFields& fields) {
  GoroutineDump dump{time_in(fields), fields.number("total")};
  for (const JsonFields::Value& value : fields.list("groups")) {
    const JsonFields group(value);
    const auto* wait = std::ranges::find(kWaitOns, group.text("wait_on"), &WaitOnTraits::name);
    dump.groups.push_back({.stack = frames_in(group.list("stack")),
                           .creator = frames_in(group.list("creator")),
                           .wait_on = wait == kWaitOns.end() ? WaitOn::unknown : wait->wait_on,
                           .count = group.number("count"),
                           .leaked = group.number("leaked"),
                           .runs_finalizers = group.number("finalizers") > 0});
  }
  return dump;
}

}  // namespace

std::string process_evidence_json(const ProcessEvidence& evidence) {
  return EvidenceWriter().write(evidence);
}

ProcessEvidence parse_process_evidence(const JsonFields& fields) {
  if (fields.number("format") != kProcessFormat)
    throw Error(fields.number("format") > kProcessFormat ? "a newer longpole wrote it" : "it is damaged", "");
  ProcessEvidence evidence;
  for (const JsonFields::Value& reading : fields.list("readings"))
    evidence.add({.readings = {reading_in(JsonFields(reading))}});
  for (const JsonFields::Value& dump : fields.list("goroutine_dumps"))
    evidence.add({.dumps = {dump_in(JsonFields(dump))}});
  return evidence;
}

}  // namespace longpole
