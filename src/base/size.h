#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace longpole {

// "500kB" and "1.5GB" count in thousands. "64MiB", Kubernetes's "512Mi" and Docker's "2G", "512m" and "2gb"
// count in 1024s. A bare number is refused, and so is less than a byte.
std::optional<std::uint64_t> parse_size(std::string_view text);

// "512 B", "3.4 MB".
std::string format_bytes(std::uint64_t bytes);

}  // namespace longpole
