#pragma once

#include <string>
#include <string_view>

#include "base/warnings.h"
#include "formats/pprof/profile.h"
#include "output/text/text_style.h"

namespace longpole {

std::string pprof_info_text(const pprof::Profile& profile, std::string_view name, TextStyle style);
// `compression` is empty, "gzip" or "zstd".
std::string pprof_info_json(const pprof::Profile& profile, std::string_view compression,
                            const Warnings& warnings);

}  // namespace longpole
