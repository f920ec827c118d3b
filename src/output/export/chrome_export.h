// Lays timelines out for Perfetto and Chrome's DevTools. docs/export.md describes the rows.
#pragma once

#include <functional>
#include <span>

#include "analysis/report/timeline_selection.h"
#include "base/bytes.h"
#include "base/warnings.h"

namespace longpole {

void export_chrome(std::span<const SelectedTimeline> timelines, const StackTable& stacks,
                   const Warnings& warnings, const std::function<void(Bytes)>& output);

}  // namespace longpole
