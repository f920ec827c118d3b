#pragma once

#include <boost/algorithm/string/case_conv.hpp>
#include <locale>
#include <string>
#include <string_view>

namespace longpole {

// Changes ASCII letters only, whatever the user's locale is.
inline std::string lower_case(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

}  // namespace longpole
