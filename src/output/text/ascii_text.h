// Text for a terminal whose locale is not UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace longpole {

// Goes by the locale's name, since the static binary runs where no locale is installed. With no locale set at
// all, as in most containers, it is true: the terminal at the other end nearly always takes UTF-8.
bool locale_is_utf8();

// Bars, arrows and units get look-alikes, and other characters become \uXXXX, so that names stay distinct. A
// quoted shell word is spelt another way, and still stands for the same bytes.
std::string as_ascii(std::string_view text);

}  // namespace longpole
