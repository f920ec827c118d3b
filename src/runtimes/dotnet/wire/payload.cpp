#include "runtimes/dotnet/wire/payload.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/utf16.h"

namespace longpole::nettrace {
namespace {

using Value = decltype(FieldValue::value);

// Arrays of empty objects take no bytes, so the payload's size alone would not bound the work.
constexpr std::size_t kMaxValues = 65'536;

// The runtime writes a DateTime as steps of 100 ns since 1601, and not in the 16 bytes that the format
// describes.
WallTime read_file_time(ByteCursor& cursor) {
  constexpr std::int64_t kStepsUntil1970 = 116'444'736'000'000'000;
  const auto steps =
      std::clamp(cursor.fixed<std::int64_t>(), kStepsUntil1970, kStepsUntil1970 + kForever / 100);
  return WallTime{(steps - kStepsUntil1970) * 100};
}

class PayloadReader {
 public:
  explicit PayloadReader(Bytes payload) : payload_(payload) {}

  void read_fields(std::span<const Field> fields, ByteCursor& cursor, const std::string& prefix,
                   std::vector<FieldValue>& values) {
    for (const Field& field : fields) {
      if (field.kind == FieldKind::object) {
        read_fields(field.parts, cursor, field.name.empty() ? prefix : prefix + field.name + ".", values);
        continue;
      }
      Value value = read(field, cursor);
      if (!cursor.ok()) return;
      values.push_back({prefix + field.name, std::move(value)});
    }
  }

 private:
  Value read(const Field& field, ByteCursor& cursor) {
    if (++values_read_ > kMaxValues) cursor.fail();
    switch (field.kind) {
      case FieldKind::boolean: return cursor.fixed<std::uint32_t>() != 0 ? "true" : "false";
      case FieldKind::boolean8: return cursor.byte() != 0 ? "true" : "false";
      case FieldKind::int8: return std::int64_t{cursor.fixed<std::int8_t>()};
      case FieldKind::int16: return std::int64_t{cursor.fixed<std::int16_t>()};
      case FieldKind::int32: return std::int64_t{cursor.fixed<std::int32_t>()};
      case FieldKind::int64: return cursor.fixed<std::int64_t>();
      case FieldKind::uint8: return std::uint64_t{cursor.byte()};
      case FieldKind::uint16: return std::uint64_t{cursor.fixed<std::uint16_t>()};
      case FieldKind::uint32: return std::uint64_t{cursor.fixed<std::uint32_t>()};
      case FieldKind::uint64: return cursor.fixed<std::uint64_t>();
      case FieldKind::varuint: return cursor.varint();
      case FieldKind::varint: {
        const std::uint64_t zigzag = cursor.varint();
        return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
      }
      case FieldKind::float32: return double{cursor.fixed<float>()};
      case FieldKind::float64: return cursor.fixed<double>();
      case FieldKind::utf8_unit: return std::string(as_text(cursor.take(1)));
      case FieldKind::utf16_unit: return utf16_to_utf8(cursor.take(2));
      case FieldKind::utf16_string: return read_utf16(cursor);
      case FieldKind::guid: return format_guid(cursor.fixed<Guid>());
      case FieldKind::date_time: return format_rfc3339(read_file_time(cursor));
      case FieldKind::object: return "{" + join(field.parts, 1, cursor) + "}";
      case FieldKind::array: return read_array(field, cursor.fixed<std::uint16_t>(), cursor);
      case FieldKind::fixed_array: return read_array(field, field.length, cursor);
      case FieldKind::relative_array:
      case FieldKind::absolute_array: return read_distant_array(field, cursor);
    }
    cursor.fail();
    return {};
  }

  std::string read_array(const Field& field, std::size_t length, ByteCursor& cursor) {
    if (field.parts.empty()) {
      cursor.fail();
      return {};
    }
    if (field.parts[0].kind == FieldKind::utf8_unit) {
      return std::string(as_text(cursor.take(std::min(length, cursor.rest().size()))));
    }
    return "[" + join(field.parts, length, cursor) + "]";
  }

  std::string read_distant_array(const Field& field, ByteCursor& cursor) {
    const auto position = cursor.fixed<std::uint16_t>();
    const auto size = cursor.fixed<std::uint16_t>();
    ByteCursor base(field.kind == FieldKind::relative_array ? cursor.rest() : payload_, position);
    ByteCursor elements(base.take(size));
    if (!base.ok()) cursor.fail();
    return read_array(field, size, elements);
  }

  std::string join(std::span<const Field> fields, std::size_t repeats, ByteCursor& cursor) {
    std::string text;
    for (; repeats > 0 && !cursor.at_end(); --repeats) {
      for (const Field& field : fields) {
        if (!text.empty()) text += ", ";
        std::visit([&](const auto& value) { text += fmt::to_string(value); }, read(field, cursor));
      }
    }
    return text;
  }

  Bytes payload_;
  std::size_t values_read_ = 0;
};

}  // namespace

std::vector<FieldValue> read_payload(std::span<const Field> fields, Bytes payload) {
  std::vector<FieldValue> values;
  ByteCursor cursor(payload);
  PayloadReader(payload).read_fields(fields, cursor, "", values);
  return values;
}

std::string format_guid(const Guid& guid) {
  ByteCursor cursor(guid);
  const auto first = cursor.fixed<std::uint32_t>();
  const auto second = cursor.fixed<std::uint16_t>();
  const auto third = cursor.fixed<std::uint16_t>();
  const Bytes rest = cursor.rest();
  return fmt::format("{:08x}-{:04x}-{:04x}-{:02x}-{:02x}", first, second, third, fmt::join(rest.first(2), ""),
                     fmt::join(rest.subspan(2), ""));
}

}  // namespace longpole::nettrace
