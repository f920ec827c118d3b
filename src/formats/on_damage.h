#pragma once

#include <cstdint>

namespace longpole {

// What a framer does when it loses its place. A file is worth searching; a live stream is better opened
// again.
enum class OnDamage : std::uint8_t { stop, skip };

}  // namespace longpole
