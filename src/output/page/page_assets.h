// The files of web/, bundled when longpole is built.
#pragma once

#include <string_view>

namespace longpole {

struct PageAssets {
  std::string_view html;  // A format string, with a named argument for each part that is filled in.
  std::string_view styles;
  std::string_view script;
};

PageAssets page_assets();

}  // namespace longpole
