// What a path refers to, once its links are followed.
#pragma once

#include <filesystem>
#include <optional>

namespace longpole {

// Returns 3 for /dev/fd/3, or for a link to it. Opening such a path again would lose the
// descriptor's offset and mode.
std::optional<int> own_descriptor_named(const std::filesystem::path& path);

// Also works for files that do not exist yet. False for a terminal or /dev/null, which are safe to share.
bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other);

// Whether a later command that is given this path would read the same bytes.
bool can_be_read_later(const std::filesystem::path& path);

// The name that a file had before gzip or zstd was run on it. Any other name is left as it is.
std::filesystem::path uncompressed_name(std::filesystem::path path);

}  // namespace longpole
