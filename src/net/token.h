#pragma once

#include <string_view>

namespace longpole {

// Compares in constant time, which reveals neither the token's length nor where the two differ.
bool is_same_token(std::string_view given, std::string_view token);

}  // namespace longpole
