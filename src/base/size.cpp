#include "base/size.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <string>

#include "base/lower_case.h"

namespace longpole {
namespace {

std::optional<double> bytes_in(std::string_view unit) {
  const std::string lower = lower_case(unit);
  if (lower == "b") return 1;
  const std::size_t prefix = lower.empty() ? std::string::npos : std::string_view("kmgt").find(lower.front());
  if (prefix == std::string::npos) return std::nullopt;
  const std::string rest = lower.substr(1);
  if (!rest.empty() && rest != "b" && rest != "i" && rest != "ib") return std::nullopt;
  return std::pow(unit.substr(1) == "B" ? 1000.0 : 1024.0, static_cast<double>(prefix + 1));
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  const std::optional<double> unit = bytes_in(std::string_view(end, text.end()));
  if (error != std::errc{} || !unit) return std::nullopt;
  const double bytes = number * *unit;
  return bytes >= 1 && bytes < 0x1p62 ? std::optional(static_cast<std::uint64_t>(bytes)) : std::nullopt;
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1000;
  std::string_view prefixes = "kMGTPE";
  for (; amount >= 999.5; amount /= 1000) prefixes.remove_prefix(1);
  return fmt::format("{:.{}f} {}B", amount, amount < 99.95 ? 1 : 0, prefixes.front());
}

}  // namespace longpole
