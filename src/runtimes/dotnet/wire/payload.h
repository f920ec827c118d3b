// Reads an event's payload by its list of fields.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "runtimes/dotnet/wire/event.h"

namespace longpole::nettrace {

struct FieldValue {
  std::string name;  // "outer.inner" for a field of an object.
  std::variant<std::uint64_t, std::int64_t, double, std::string> value;  // An array is spelled as text.
};

// Gives the fields up to the first that is cut short or of an unknown kind.
std::vector<FieldValue> read_payload(std::span<const Field> fields, Bytes payload);

std::string format_guid(const Guid& guid);

}  // namespace longpole::nettrace
