#include "base/size.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace longpole {
namespace {

using Unit = std::pair<std::string_view, double>;

constexpr auto kSizeUnits = std::to_array<Unit>({{"B", 1},
                                                 {"kB", 1e3},
                                                 {"KB", 1e3},
                                                 {"MB", 1e6},
                                                 {"GB", 1e9},
                                                 {"TB", 1e12},
                                                 {"KiB", 0x1p10},
                                                 {"MiB", 0x1p20},
                                                 {"GiB", 0x1p30},
                                                 {"TiB", 0x1p40}});

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  const auto* unit = std::ranges::find(kSizeUnits, std::string_view(end, text.end()), &Unit::first);
  if (error != std::errc{} || unit == kSizeUnits.end()) return std::nullopt;
  const double bytes = number * unit->second;
  return bytes >= 1 && bytes < 0x1p62 ? std::optional(static_cast<std::uint64_t>(bytes)) : std::nullopt;
}

}  // namespace longpole
