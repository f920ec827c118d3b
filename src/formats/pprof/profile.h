// A pprof profile, with its references resolved to indexes that are known to be good.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/warnings.h"

namespace longpole::pprof {

struct Profile {
  using Text = std::size_t;  // An index into `strings`. String 0 is empty.

  struct ValueType {
    Text type = 0;
    Text unit = 0;
  };
  struct Function {
    Text name = 0;
    Text file = 0;
  };
  struct Line {
    std::size_t function = 0;
    std::int64_t number = 0;
  };
  struct Location {
    std::uint64_t address = 0;
    Text binary = 0;
    boost::container::small_vector<Line, 1> lines;  // Innermost first: all but the last were inlined.
  };
  struct Label {
    Text key = 0;
    Text text = 0;
    std::int64_t number = 0;
  };
  struct Sample {
    std::span<const std::uint32_t> locations;  // Innermost first.
    std::span<const std::int64_t> values;      // One for each sample type.
    std::span<const Label> labels;
  };
  // What the samples point into.
  struct Columns {
    std::vector<std::uint32_t> locations;
    std::vector<std::int64_t> values;
    std::vector<Label> labels;
  };

  std::vector<std::string> strings;
  std::vector<ValueType> sample_types;
  std::size_t default_sample_type = 0;
  std::vector<Sample> samples;
  std::shared_ptr<const Columns> columns;
  std::vector<Location> locations;
  std::vector<Function> functions;
  std::size_t mapping_count = 0;
  std::uint64_t frame_count = 0;  // In all samples together.
  ValueType period_type;
  std::int64_t period = 0;
  std::int64_t time_ns = 0;  // Since the Unix epoch; zero if unknown.
  std::int64_t duration_ns = 0;
  // The main binary's file, build and address. It differs only between processes; empty if unknown.
  std::string program;
  bool is_text = false;
  Warnings warnings;  // Problems met while reading the profile.
  bool is_cut = false;

  [[nodiscard]] std::optional<std::size_t> find_sample_type(std::string_view type) const {
    for (std::size_t index = 0; index < sample_types.size(); ++index) {
      if (strings[sample_types[index].type] == type) return index;
    }
    return std::nullopt;
  }

  [[nodiscard]] const std::string& type_name(std::size_t type) const {
    return strings[sample_types[type].type];
  }

  // "alloc_space/bytes".
  [[nodiscard]] std::string label_of(const ValueType& value) const {
    return strings[value.type] + "/" + strings[value.unit];
  }
};

}  // namespace longpole::pprof
