// The files of web/, which cmake/page.cmake puts into the binary.
#pragma once

#include <string>

namespace longpole {

// The page with its style and script, before and after the place for its data.
std::string page_before_data();
std::string page_after_data();

}  // namespace longpole
