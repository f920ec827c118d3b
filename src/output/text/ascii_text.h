// Text for a terminal whose locale is not UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace longpole {

// Judges by the locale's name, since the static binary runs where no locale is installed. Returns true if no
// locale is set, as in most containers: the terminal at the other end nearly always takes UTF-8.
bool locale_is_utf8();

// Bars, arrows and units get look-alikes, and other characters become \uXXXX, so that names stay distinct. A
// quoted shell word gets shell escapes instead, so that it still stands for the same bytes.
std::string as_ascii(std::string_view text);

}  // namespace longpole
