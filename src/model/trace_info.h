// What `info` tells about a trace. The runtime chooses the facts.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "model/trace_extent.h"

namespace longpole {

struct TraceInfo {
  // A line of the text output. The value is already safe to print.
  struct Fact {
    std::string name;
    std::string value;
  };

  // A field of the JSON output, where it follows those of the extent.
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
