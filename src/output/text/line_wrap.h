// Folds text that was laid out for a wide terminal into a narrower one.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace longpole {

// Lines that fit are unchanged. Two spaces separate the cells of a line. A cell that is too long continues
// under its own start, or moves to the next line. A command continues after a backslash, so that it can still
// be pasted. Paths and quoted words are left whole for the terminal to fold. Colour codes take no room.
std::string wrap_lines(std::string_view text, std::size_t columns);

}  // namespace longpole
