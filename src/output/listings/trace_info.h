#pragma once

#include <string>
#include <string_view>

#include "base/warnings.h"
#include "model/trace_info.h"
#include "output/text/text_style.h"

namespace longpole {

std::string trace_info_text(const TraceInfo& info, std::string_view name, TextStyle style);
std::string trace_info_json(const TraceInfo& info, const Warnings& warnings);

}  // namespace longpole
