// The heap's size after each collection, drawn against time.
#pragma once

#include <string>

#include "analysis/memory/memory_report.h"
#include "output/text/text_style.h"

namespace longpole {

// A few lines; none if there are too few collections to draw.
std::string heap_chart(const MemoryReport& report, TextStyle style);

}  // namespace longpole
