// One HTML file that needs no other. web/types.d.ts describes the data in it.
#pragma once

#include <string>

#include "analysis/findings.h"

namespace longpole {

// `flags` is what a follow-up command must repeat, each flag after a space.
std::string report_page(const Findings& findings, const std::string& flags);

}  // namespace longpole
