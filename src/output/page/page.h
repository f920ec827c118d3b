// Writes the report as one self-contained HTML file. web/types.d.ts describes the data in it.
#pragma once

#include <span>
#include <string>

#include "analysis/report/findings.h"

namespace longpole {

// The page opens on the first service. `flags` is what a follow-up command must repeat, each flag after a
// space. `runtimes` lists every supported runtime, for the page's advice.
std::string report_page(std::span<const Findings> services, const std::string& flags,
                        std::span<const RuntimeTraits* const> runtimes);

}  // namespace longpole
