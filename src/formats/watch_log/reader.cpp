#include "formats/watch_log/reader.h"

#include <rapidjson/document.h>

#include <algorithm>

#include "base/text.h"
#include "formats/json_fields.h"
#include "formats/recognize.h"

namespace longpole::watch_log {
namespace {

using Value = rapidjson::Value;
using Fields = JsonFields;

bool read_gc(const Fields& fields, Line& line) {
  line.type = Line::Type::gc;
  line.reason = fields.text("reason");
  if (fields.has_number("generation"))
    line.generation = static_cast<std::uint32_t>(fields.number("generation"));
  line.is_full = fields.truth("full");
  line.is_background = fields.truth("background");
  line.shares_trigger = fields.truth("shares_trigger");
  line.duration = fields.duration("duration_ns");
  line.pause = fields.duration("pause_ns");
  line.heap_bytes = fields.number("heap_bytes");
  line.bytes = fields.number("allocated_bytes");
  return fields.has_number("heap_bytes");
}

void read_allocations(const Fields& fields, Line& line) {
  line.type = Line::Type::allocations;
  line.bytes = fields.number("bytes");
  line.count = fields.number("samples");
  const auto names = fields.list("types");
  const auto sizes = fields.list("type_bytes");
  for (std::size_t at = 0; at < std::min(names.size(), sizes.size()); ++at) {
    line.types.push_back({Fields::text_of(names[at]), Fields::number_of(sizes[at])});
  }
}

}  // namespace

bool starts_log(std::string_view start) {
  // Where a tool has sorted the keys, the type comes after the whole stack.
  return contains(start, "\"offset_ns\"") && contains(start, "\"runtime\"") &&
         (contains(start, "\"type\"") || contains(start, "\"stack\""));
}

void Reader::feed(Bytes chunk) {
  for (std::string_view rest = as_text(chunk); !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('\n'));
    is_too_long_ = is_too_long_ || text_.size() + part.size() > kMaxLineSize;
    if (!is_too_long_) text_ += part;
    if (part.size() == rest.size()) break;
    end_line();
    rest.remove_prefix(part.size() + 1);
  }
}

void Reader::finish() {
  end_line();
}

void Reader::end_line() {
  ++lines_;
  // Logs that were joined have a byte order mark in front of each.
  if (text_.starts_with(kUtf8Mark)) text_.erase(0, kUtf8Mark.size());
  const bool is_blank = text_.find_first_not_of(" \t\r") == std::string::npos;
  const bool is_bad = is_too_long_ || (!is_blank && !parse());
  if (is_bad && bad_lines_++ == 0) first_bad_line_ = lines_;
  text_.clear();
  is_too_long_ = false;
}

bool Reader::parse() {
  rapidjson::Document document;
  document.ParseInsitu<rapidjson::kParseIterativeFlag>(text_.data());
  if (document.HasParseError() || !document.IsObject()) return false;
  const Fields fields(document);

  Line line;
  const std::string_view type = fields.text("type");
  if (type == "gc") {
    if (!read_gc(fields, line)) return false;
  } else if (type == "allocations") {
    read_allocations(fields, line);
  } else if (type == "lost") {
    line.type = Line::Type::lost;
    line.count = fields.number("events");
  } else {
    return !type.empty();
  }
  const auto time = parse_rfc3339(fields.text("time"));
  if (!time) return false;
  line.time = *time;
  line.runtime = fields.text("runtime");
  line.offset = static_cast<Nanos>(fields.number("offset_ns"));
  for (const Value& value : fields.list("stack")) {
    const Fields frame(value);
    line.stack.push_back(
        {frame.text("function"), frame.text("file"), static_cast<std::uint32_t>(frame.number("line"))});
  }
  on_line_(line);
  return true;
}

}  // namespace longpole::watch_log
