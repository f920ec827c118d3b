// The sentences that an answer about memory opens on, and its next step. The terminal, the page, JSON and a
// snapshot's summary all take them from here.
#pragma once

#include <string>

#include "analysis/memory/memory_report.h"

namespace longpole {

struct WordedMemoryFinding {
  std::string text;
  std::string next;
};

WordedMemoryFinding word_memory_finding(const MemoryReport& report, const MemoryOrigin& origin,
                                        const StackTable& stacks);

}  // namespace longpole
