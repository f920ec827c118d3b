#pragma once

#include <string>

#include "analysis/memory/memory_report.h"
#include "output/text/text_style.h"

namespace longpole {

struct MemoryView {
  bool is_full = false;    // Every row, with its stack, and not just the first screen.
  bool has_leaks = false;  // Retained memory was asked for.
  std::string command;     // The command that reads the same recording again; empty if it was not kept.
};

std::string memory_text(const MemoryReport& report, const MemoryOrigin& origin, const StackTable& stacks,
                        const MemoryView& view, TextStyle style);

}  // namespace longpole
