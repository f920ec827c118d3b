#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace longpole {

std::vector<std::uint8_t> gzipped(Bytes bytes);

}  // namespace longpole
