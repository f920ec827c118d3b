// The sections of an answer about memory that cover the whole process. Each is empty without evidence, and
// otherwise starts with a blank line. With `is_full` they have every row, with its stack or path.
#pragma once

#include <string>

#include "analysis/memory/memory_report.h"
#include "output/text/text_style.h"

namespace longpole {

std::string parts_text(const MemoryReport& report, TextStyle style);
std::string goroutines_text(const MemoryReport& report, const StackTable& stacks, bool is_full,
                            TextStyle style);
std::string holders_text(const MemoryReport& report, bool is_full, TextStyle style);

}  // namespace longpole
