#pragma once

#include <string>
#include <string_view>

namespace longpole {

// A profile's value in its unit: "1.20 s", "-3.4 MB", "1,204".
std::string format_amount(double amount, std::string_view unit);

}  // namespace longpole
