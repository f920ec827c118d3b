#include "formats/pprof/units.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/lower_case.h"
#include "base/time.h"

namespace longpole::pprof {
namespace {

struct Spellings {
  Unit unit;
  std::array<std::string_view, 3> names;
};

constexpr Unit time_unit(Nanos size) {
  return {"nanoseconds", size};
}

// To pprof, a kilobyte is 1,024 bytes.
constexpr Unit size_unit(int power) {
  return {"bytes", std::int64_t{1} << (10 * power)};
}

constexpr auto kUnits = std::to_array<Spellings>({{time_unit(1), {"ns", "nanosecond"}},
                                                  {time_unit(kMicrosecond), {"us", "μs", "microsecond"}},
                                                  {time_unit(kMillisecond), {"ms", "millisecond"}},
                                                  {time_unit(kSecond), {"s", "sec", "second"}},
                                                  {time_unit(3600 * kSecond), {"hr", "hour"}},
                                                  {size_unit(0), {"b", "byte"}},
                                                  {size_unit(1), {"kb", "kbyte", "kilobyte"}},
                                                  {size_unit(2), {"mb", "mbyte", "megabyte"}},
                                                  {size_unit(3), {"gb", "gbyte", "gigabyte"}},
                                                  {size_unit(4), {"tb", "tbyte", "terabyte"}},
                                                  {size_unit(5), {"pb", "pbyte", "petabyte"}}});

}  // namespace

Unit unit_named(std::string_view name) {
  const std::string lower = lower_case(name);
  const auto is_meant = [&](std::string_view each) {
    return !each.empty() && (lower == each || (each.size() > 1 && lower == std::string(each) + 's'));
  };
  for (const Spellings& each : kUnits) {
    if (std::ranges::any_of(each.names, is_meant)) return each.unit;
  }
  return {name};
}

}  // namespace longpole::pprof
