// Lays timelines out for Perfetto and Chrome's DevTools. docs/export.md describes the rows.
#pragma once

#include <span>
#include <string>

#include "analysis/report/timeline_selection.h"
#include "base/warnings.h"

namespace longpole {

std::string export_chrome(std::span<const SelectedTimeline> timelines, const StackTable& stacks,
                          const Warnings& warnings);

}  // namespace longpole
