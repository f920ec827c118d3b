#include "runtimes/dotnet/wire/metadata.h"

#include <algorithm>

#include "base/utf16.h"

namespace longpole::nettrace {
namespace {

constexpr int kMaxNesting = 8;
constexpr std::uint8_t kArrayFieldsTag = 2;

enum class Property : std::uint8_t {
  opcode = 1,
  keywords = 3,
  message,
  description,
  pair,
  guid,
  level,
  version
};

FieldKind read_wide_kind(ByteCursor& cursor) {
  return static_cast<FieldKind>(std::min(cursor.fixed<std::uint32_t>(), 0xffU));
}

std::vector<Field> read_v4_fields(ByteCursor& cursor, int depth) {
  std::vector<Field> fields;
  if (depth > kMaxNesting) cursor.fail();
  for (auto count = cursor.fixed<std::uint32_t>(); count > 0 && cursor.ok(); --count) {
    Field& field = fields.emplace_back();
    field.kind = read_wide_kind(cursor);
    if (field.kind == FieldKind::object) field.parts = read_v4_fields(cursor, depth + 1);
    field.name = read_utf16(cursor);
  }
  return fields;
}

std::vector<Field> read_v5_fields(ByteCursor& cursor, int depth) {
  std::vector<Field> fields;
  if (depth > kMaxNesting) cursor.fail();
  for (auto count = cursor.fixed<std::uint32_t>(); count > 0 && cursor.ok(); --count) {
    ByteCursor entry(cursor.take(cursor.fixed<std::uint32_t>() - sizeof(std::uint32_t)));
    Field* field = &fields.emplace_back();
    field->name = read_utf16(entry);
    field->kind = read_wide_kind(entry);
    if (field->kind == FieldKind::array) {
      field = &field->parts.emplace_back();
      field->kind = read_wide_kind(entry);
    }
    if (field->kind == FieldKind::object) field->parts = read_v5_fields(entry, depth + 1);
    if (!entry.ok()) cursor.fail();
  }
  return fields;
}

std::vector<Field> read_fields_and_tags(ByteCursor cursor) {
  std::vector<Field> fields = read_v4_fields(cursor, 0);
  if (!cursor.ok()) return {};
  while (!cursor.at_end()) {
    const auto size = cursor.fixed<std::uint32_t>();
    const std::uint8_t tag = cursor.byte();
    ByteCursor content(cursor.take(size));
    if (tag != kArrayFieldsTag) continue;
    fields = read_v5_fields(content, 0);
    if (!content.ok()) return {};
  }
  return fields;
}

std::string read_utf8(ByteCursor& cursor) {
  return std::string(as_text(cursor.take(cursor.varint())));
}

std::vector<Field> read_v6_fields(ByteCursor& cursor, int depth);

void read_v6_type(ByteCursor& cursor, Field& field, int depth) {
  if (depth > kMaxNesting) cursor.fail();
  field.kind = static_cast<FieldKind>(cursor.byte());
  switch (field.kind) {
    case FieldKind::object: field.parts = read_v6_fields(cursor, depth + 1); break;
    case FieldKind::array:
    case FieldKind::fixed_array:
    case FieldKind::relative_array:
    case FieldKind::absolute_array: read_v6_type(cursor, field.parts.emplace_back(), depth + 1); break;
    default: break;
  }
  if (field.kind == FieldKind::fixed_array) field.length = cursor.fixed<std::uint16_t>();
}

std::vector<Field> read_v6_fields(ByteCursor& cursor, int depth) {
  std::vector<Field> fields;
  for (auto count = cursor.fixed<std::uint16_t>(); count > 0 && cursor.ok(); --count) {
    ByteCursor entry(cursor.take(cursor.fixed<std::uint16_t>()));
    Field& field = fields.emplace_back();
    field.name = read_utf8(entry);
    read_v6_type(entry, field, depth);
    if (!entry.ok()) cursor.fail();
  }
  return cursor.ok() ? fields : std::vector<Field>{};
}

void read_properties(ByteCursor cursor, EventType& type) {
  while (!cursor.at_end()) {
    switch (static_cast<Property>(cursor.byte())) {
      case Property::opcode: cursor.byte(); break;
      case Property::keywords: type.keywords = cursor.fixed<std::uint64_t>(); break;
      case Property::pair: read_utf8(cursor); [[fallthrough]];
      case Property::message:
      case Property::description: read_utf8(cursor); break;
      case Property::guid: cursor.fixed<Guid>(); break;
      case Property::level: type.level = cursor.byte(); break;
      case Property::version: type.version = cursor.byte(); break;
      default: return;  // An unknown property's size is unknown, so the rest cannot be read.
    }
  }
}

void describe(ByteWriter& out, const std::vector<Field>& fields) {
  out.varint(fields.size());
  for (const Field& field : fields) {
    out.varint(field.name.size())
        .append(as_bytes(field.name))
        .fixed<FieldKind>(field.kind)
        .varint(field.length);
    describe(out, field.parts);
  }
}

}  // namespace

std::optional<Metadata> parse_metadata(Bytes record, std::uint32_t version) {
  ByteCursor cursor(record);
  Metadata metadata;
  EventType& type = metadata.type;
  if (version >= 6) {
    metadata.id = static_cast<std::uint32_t>(cursor.varint());
    type.provider = read_utf8(cursor);
    type.id = static_cast<std::uint32_t>(cursor.varint());
    type.name = read_utf8(cursor);
    if (!cursor.ok()) return std::nullopt;
    type.fields = read_v6_fields(cursor, 0);
    read_properties(ByteCursor(cursor.take(cursor.fixed<std::uint16_t>())), type);
    return metadata;
  }
  metadata.id = cursor.fixed<std::uint32_t>();
  type.provider = read_utf16(cursor);
  type.id = cursor.fixed<std::uint32_t>();
  type.name = read_utf16(cursor);
  type.keywords = cursor.fixed<std::uint64_t>();
  type.version = cursor.fixed<std::uint32_t>();
  type.level = cursor.fixed<std::uint32_t>();
  if (!cursor.ok()) return std::nullopt;
  type.encoded_fields.assign(cursor.rest().begin(), cursor.rest().end());
  type.fields = read_fields_and_tags(cursor);
  return metadata;
}

void write_metadata(ByteWriter& out, std::uint32_t id, const EventType& type) {
  out.fixed<std::uint32_t>(id);
  write_utf16(out, type.provider);
  out.fixed<std::uint32_t>(type.id);
  write_utf16(out, type.name);
  out.fixed<std::uint64_t>(type.keywords).fixed<std::uint32_t>(type.version).fixed<std::uint32_t>(type.level);
  if (!type.encoded_fields.empty()) {
    out.append(type.encoded_fields);
    return;
  }
  // Only the leading plain fields are sure to mean the same in version 4.
  const auto plain_end = std::ranges::find_if(type.fields, [](const Field& field) {
    return field.kind == FieldKind::object || field.kind >= FieldKind::array;
  });
  out.fixed<std::uint32_t>(static_cast<std::uint32_t>(plain_end - type.fields.begin()));
  for (const Field& field : std::span(type.fields.begin(), plain_end)) {
    out.fixed<std::uint32_t>(static_cast<std::uint32_t>(field.kind));
    write_utf16(out, field.name);
  }
}

const EventType* TypeTable::intern(EventType type) {
  ByteWriter encoded;
  write_metadata(encoded, 0, type);
  describe(encoded, type.fields);
  std::string description(as_text(encoded.bytes()));
  if (const auto known = by_description_.find(description); known != by_description_.end()) {
    return known->second;
  }
  if (types_.size() == kMaxTypes || bytes_ + description.size() > kMaxBytes) return nullptr;
  bytes_ += description.size();
  type.index = static_cast<std::uint32_t>(types_.size());
  return by_description_[std::move(description)] = &types_.emplace_back(std::move(type));
}

}  // namespace longpole::nettrace
