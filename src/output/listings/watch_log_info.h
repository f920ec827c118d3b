#pragma once

#include <string>
#include <string_view>

#include "base/warnings.h"
#include "model/watch_log_info.h"
#include "output/text/text_style.h"

namespace longpole {

std::string watch_log_info_text(const WatchLogInfo& info, std::string_view name, TextStyle style);
std::string watch_log_info_json(const WatchLogInfo& info, const Warnings& warnings);

}  // namespace longpole
