#pragma once

#include <string>
#include <string_view>

#include "recorder/settings.h"

namespace longpole {

// Reads TOML. Throws a UsageError that names the file, the line and the key.
RecorderSettings parse_config(std::string_view text, const std::string& file_name);

}  // namespace longpole
