#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace longpole {

// "500kB", "1.5GB", "64MiB". A bare number is refused, and so is less than a byte.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace longpole
