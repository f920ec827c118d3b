#pragma once

#include <string>
#include <string_view>

#include "base/warnings.h"
#include "model/nettrace_info.h"
#include "output/text/text_style.h"

namespace longpole {

std::string nettrace_info_text(const NettraceInfo& info, std::string_view name, TextStyle style);
std::string nettrace_info_json(const NettraceInfo& info, const Warnings& warnings);

}  // namespace longpole
