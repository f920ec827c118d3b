// The units that pprof knows, under all the names that it accepts.
#pragma once

#include <cstdint>
#include <string_view>

namespace longpole::pprof {

struct Unit {
  std::string_view base;  // "nanoseconds" for any time, and "bytes" for any size.
  std::int64_t size = 1;  // How many base units this unit is.
};

// A unit of any other kind is its own base, which then points into `name`.
Unit unit_named(std::string_view name);

}  // namespace longpole::pprof
