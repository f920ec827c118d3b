// Reads JSON that we wrote, but that may have been damaged since.
#pragma once

#include <rapidjson/document.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/time.h"

namespace longpole {

// A field that is absent or of the wrong type reads as empty.
class JsonFields {
 public:
  using Value = rapidjson::Value;

  explicit JsonFields(const Value& object) : object_(object) {}

  [[nodiscard]] std::string_view text(const char* name) const { return text_of(find(name)); }
  [[nodiscard]] bool truth(const char* name) const { return find(name).IsTrue(); }
  [[nodiscard]] bool has(const char* name) const { return !find(name).IsNull(); }
  [[nodiscard]] bool has_number(const char* name) const { return is_number(find(name)); }
  [[nodiscard]] bool has_list(const char* name) const { return find(name).IsArray(); }
  [[nodiscard]] std::uint64_t number(const char* name) const { return number_of(find(name)); }
  [[nodiscard]] Nanos duration(const char* name) const {
    return static_cast<Nanos>(std::min(number(name), kMaxDuration));
  }
  [[nodiscard]] std::span<const Value> list(const char* name) const {
    const Value& value = find(name);
    return value.IsArray() ? std::span(value.Begin(), value.Size()) : std::span<const Value>{};
  }
  [[nodiscard]] JsonFields object(const char* name) const { return JsonFields(find(name)); }

  static std::string_view text_of(const Value& value) {
    return value.IsString() ? std::string_view(value.GetString(), value.GetStringLength()) : "";
  }
  static std::uint64_t number_of(const Value& value) {
    if (value.IsUint64()) return std::min(value.GetUint64(), kMaxNumber);
    return is_number(value) ? static_cast<std::uint64_t>(std::min<double>(value.GetDouble(), kMaxNumber)) : 0;
  }
  // Whether the value is a whole number, zero or more. Tools that hold numbers as floating point write 5
  // as 5.0, or 1000 as 1e3.
  static bool is_number(const Value& value) {
    return value.IsNumber() && value.GetDouble() >= 0 && std::floor(value.GetDouble()) == value.GetDouble();
  }

 private:
  // Larger figures are damage, and their sums would overflow.
  static constexpr std::uint64_t kMaxNumber = std::uint64_t{1} << 56;
  static constexpr std::uint64_t kMaxDuration = 3600 * kSecond;

  [[nodiscard]] const Value& find(const char* name) const {
    static const Value absent;
    if (!object_.IsObject()) return absent;
    const auto member = object_.FindMember(name);
    return member == object_.MemberEnd() ? absent : member->value;
  }

  const Value& object_;
};

}  // namespace longpole
