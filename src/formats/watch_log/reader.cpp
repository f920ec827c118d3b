#include "formats/watch_log/reader.h"

#include <fmt/format.h>
#include <rapidjson/document.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/json_fields.h"

namespace longpole::watch_log {
namespace {

using Value = rapidjson::Value;
using Fields = JsonFields;

constexpr std::size_t kMaxReasons = 5;
constexpr const char* kNotAnObject = "cut short or not a JSON object";

// Finds a field that is missing or has the wrong type, as it would otherwise read as zero. `main_figure` is
// the field that this type of line must have.
std::optional<std::string_view> find_bad_field(const Fields& fields, const char* main_figure) {
  for (const char* name : {"offset_ns", main_figure}) {
    if (!fields.has_number(name)) return name;
  }
  for (const char* name : {"generation", "duration_ns", "pause_ns", "allocated_bytes", "samples"}) {
    if (fields.has(name) && !fields.has_number(name)) return name;
  }
  for (const char* name : {"stack", "types", "type_bytes"}) {
    if (fields.has(name) && !fields.has_list(name)) return name;
  }
  if (!std::ranges::all_of(fields.list("type_bytes"), Fields::is_number)) return "type_bytes";
  return std::nullopt;
}

void read_gc(const Fields& fields, Line& line) {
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
  line.committed_bytes = fields.number("committed_bytes");
  line.finalizers_waiting = fields.number("finalizers_waiting");
  line.is_short_of_memory = fields.truth("short_of_memory");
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

bool has_log_lines(std::string_view text) {
  // Where a tool has sorted the keys, the type comes after the whole stack.
  return contains(text, "\"offset_ns\"") && contains(text, "\"runtime\"") &&
         (contains(text, "\"type\"") || contains(text, "\"stack\""));
}

std::string with_unknown(std::string_view field, std::string_view value) {
  constexpr std::size_t kValueWidth = 40;
  return value.empty() ? fmt::format("without a {}", field)
                       : fmt::format("of the unknown {} {}", field, shell_word(shorten(value, kValueWidth)));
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
  is_finished_ = true;
  end_line();
  if (!object_.empty()) parse(object_);
}

void Reader::leave_out(std::string reason) {
  const auto find = [&] { return std::ranges::find(left_out_, reason, &LeftOut::reason); };
  if (find() == left_out_.end() && left_out_.size() >= kMaxReasons) reason = "with other faults";
  if (find() == left_out_.end()) left_out_.push_back({reason, 0, first_line_});
  ++find()->count;
}

std::uint64_t Reader::bad_lines() const {
  std::uint64_t count = 0;
  for (const LeftOut& lines : left_out_) count += lines.count;
  return count;
}

void Reader::end_line() {
  ++lines_;
  // Logs that were joined have a byte order mark in front of each.
  if (text_.starts_with(kUtf8Mark)) text_.erase(0, kUtf8Mark.size());
  // A crash, or truncating the file under its writer, leaves zeros. The parser would stop at the first.
  std::ranges::replace(text_, '\0', ' ');
  text_.erase(text_.find_last_not_of(" \t\r") + 1);

  // Accepts an object as jq prints it: braces on lines of their own, and fields indented.
  const bool goes_on = text_.starts_with(' ') || text_.starts_with('\t') || text_ == "}";
  if (!object_.empty() && !goes_on) parse(object_);
  if (object_.empty()) first_line_ = lines_;
  if (is_too_long_ || object_.size() + text_.size() > kMaxLineSize) {
    leave_out(fmt::format("over the limit of {} MiB", kMaxLineSize >> 20));
    object_.clear();
  } else if (!object_.empty() || text_ == "{") {
    object_ += text_;
    if (text_ == "}") parse(object_);
  } else if (!text_.empty()) {
    parse(text_);
  }
  text_.clear();
  is_too_long_ = false;
}

void Reader::parse(std::string& pending) {
  std::string json = std::exchange(pending, {});
  rapidjson::Document document;
  document.ParseInsitu<rapidjson::kParseIterativeFlag>(json.data());
  if (document.HasParseError() || !document.IsObject()) {
    is_cut_ = is_finished_;
    return leave_out(kNotAnObject);
  }
  const Fields fields(document);
  has_newer_schema_ = has_newer_schema_ || fields.number("schema_version") > 1;

  Line line;
  const char* main_figure = "events";
  const std::string_view type = fields.text("type");
  if (type == "summary") return;
  if (type == "gc") {
    read_gc(fields, line);
    main_figure = "heap_bytes";
  } else if (type == "allocations") {
    read_allocations(fields, line);
    main_figure = "bytes";
  } else if (type == "lost") {
    line.type = Line::Type::lost;
    line.count = fields.number("events");
  } else if (type == "process") {
    line.type = Line::Type::process;
    line.fields = &fields;
    main_figure = "offset_ns";
  } else {
    return leave_out(with_unknown("type", type));
  }
  if (const auto bad = find_bad_field(fields, main_figure))
    return leave_out(fmt::format("without a valid {}", *bad));
  // RFC 3339 allows a space for the T, and databases write one.
  std::string written_time(fields.text("time"));
  std::ranges::replace(written_time, ' ', 'T');
  const auto time = parse_rfc3339(written_time);
  if (!time) return leave_out("without a time such as 2026-01-31T03:12:00Z");
  line.time = *time;
  line.runtime = fields.text("runtime");
  line.offset = static_cast<Nanos>(fields.number("offset_ns"));
  for (const Value& value : fields.list("stack")) {
    const Fields frame(value);
    line.stack.push_back(
        {frame.text("function"), frame.text("file"), static_cast<std::uint32_t>(frame.number("line"))});
  }
  on_line_(line);
}

}  // namespace longpole::watch_log
