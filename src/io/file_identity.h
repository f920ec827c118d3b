// What a path stands for, once its links are followed.
#pragma once

#include <filesystem>
#include <optional>

namespace longpole {

// For /dev/fd/3, and links to such a name. Opening one again would lose its offset and its mode.
std::optional<int> own_descriptor_named(const std::filesystem::path& path);

// Also for files that do not exist yet. Never for a terminal or /dev/null, which any number may share.
bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other);

// A later command that is given this path reads the same bytes.
bool can_be_read_later(const std::filesystem::path& path);

}  // namespace longpole
