// The fields of an answer about memory that cover the whole process.
#pragma once

#include "analysis/memory/memory_report.h"
#include "output/json/json.h"

namespace longpole {

void write_memory_finding(Json& json, const MemoryReport& report, const MemoryOrigin& origin,
                          const StackTable& stacks);

// `process`, `goroutines`, `holders` and `heap_graph`, each if there is evidence for it.
void write_footprint(Json& json, const MemoryReport& report, const StackTable& stacks);

// `endpoint` or `job`, if the stack shows one, and `via`.
void write_user_calls(Json& json, StackId stack, StackId blamed, const StackTable& stacks,
                      const RuntimeTraits& runtime);

}  // namespace longpole
