// The last few live captures, kept so that a follow-up command can read what the first one saw.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "base/warnings.h"

namespace longpole {

inline constexpr std::size_t kMaxCachedCaptures = 5;
inline constexpr std::uint64_t kMaxCacheBytes = std::uint64_t{1} << 30;

// An unused path in the user's cache folder, which is made private. `series` is a single word, and the limits
// apply to each series separately, so that one command cannot evict another's captures. Throws Error.
std::filesystem::path new_cache_path(std::string_view series, std::string_view extension);

// Removes the oldest captures of the series of `newest` until the limits hold. Other files are left alone.
void prune_cache(const std::filesystem::path& newest, Warnings& warnings);

}  // namespace longpole
