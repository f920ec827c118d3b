// Reads and expands a file on a second core, while its reader is busy with what came before.
#pragma once

#include <cstddef>
#include <memory>

#include "io/byte_source.h"

namespace longpole {

// Gives the same bytes as `source`, and then the same exception if there is one. Until the result
// has ended or is destroyed, another thread uses `source` and all that it refers to. So `source`
// must never wait for long.
std::unique_ptr<ByteSource> read_ahead(std::unique_ptr<ByteSource> source, std::size_t max_bytes);

}  // namespace longpole
