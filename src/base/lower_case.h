#pragma once

#include <string>
#include <string_view>

namespace longpole {

// Both change ASCII letters only, whatever the user's locale is.
constexpr char lower_case_letter(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = lower_case_letter(letter);
  return lower;
}

}  // namespace longpole
