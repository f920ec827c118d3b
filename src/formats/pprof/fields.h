// The field numbers of profile.proto.
#pragma once

#include <cstdint>

namespace longpole::pprof {

enum class ProfileField : std::uint32_t {
  sample_type = 1,
  sample,
  mapping,
  location,
  function,
  string,
  drop_frames,
  keep_frames,
  time,
  duration,
  period_type,
  period,
  default_sample_type = 14
};
enum class ValueTypeField : std::uint32_t { type = 1, unit };
enum class SampleField : std::uint32_t { location = 1, value, label };
enum class LabelField : std::uint32_t { key = 1, text, number };
enum class MappingField : std::uint32_t { id = 1, start, file = 5, build_id };
enum class LocationField : std::uint32_t { id = 1, mapping, address, line };
enum class LineField : std::uint32_t { function = 1, number };
enum class FunctionField : std::uint32_t { id = 1, name, file = 4 };

}  // namespace longpole::pprof
