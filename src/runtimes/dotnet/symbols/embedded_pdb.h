#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace longpole::dotnet {

// The portable PDB that is packed into an assembly. Empty if there is none, or it is damaged.
std::vector<std::uint8_t> embedded_pdb_of(Bytes assembly);

}  // namespace longpole::dotnet
