#pragma once

#include <stdexcept>
#include <string>

// Reading a field that is missing, or of another type, fails the test that does it.
#define RAPIDJSON_ASSERT(condition) \
  ((condition) ? void() : throw std::logic_error("unexpected JSON: " #condition))
#define RAPIDJSON_ASSERT_THROWS
#define RAPIDJSON_NAMESPACE checked_json
#include <rapidjson/document.h>

namespace longpole {

using JsonValue = checked_json::Value;

inline checked_json::Document parse_json(const std::string& text) {
  checked_json::Document document;
  if (document.Parse<checked_json::kParseValidateEncodingFlag>(text.c_str()).HasParseError()) {
    throw std::runtime_error("not JSON: " + text.substr(0, 200));
  }
  return document;
}

}  // namespace longpole
