// What `info` tells about a trace. The runtime chooses the facts.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "model/trace_extent.h"

namespace longpole {

struct TraceInfo {
  // For a person. The value is printable already.
  struct Fact {
    std::string name;
    std::string value;
  };

  // For JSON, where it follows the fields of the extent.
  struct Field {
    std::string name;
    std::variant<std::uint64_t, Nanos, bool, std::string, std::vector<Field>> value;
  };

  struct EventCount {
    std::string type;
    std::uint64_t count = 0;
    std::string name;  // If the type is only a number.
  };

  std::string format;  // In JSON: "go-trace".
  std::string title;   // "Go execution trace, format 1.26".
  TraceExtent extent;
  std::vector<Fact> facts;
  std::vector<Field> fields;
  std::vector<EventCount> events;  // In the order of their types.
};

}  // namespace longpole
