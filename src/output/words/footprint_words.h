// Wording for the parts of a process's memory.
#pragma once

#include <string>
#include <string_view>

#include "analysis/memory/memory_report.h"

namespace longpole {

// "3.4 MB/s", without a sign.
std::string per_second(double bytes);

// "free heap that the runtime has not given back".
std::string_view part_in_words(MemoryPart part, const MemoryReport& report);

// Printable, and without the namespaces of the platform's types: "List<Shop.Order>".
std::string short_type(std::string_view name);

// "1,200 goroutines wait in main.await (main.go:78), started by main.ask; 40 more come each second".
std::string goroutines_in_words(const GoroutineRow& row, const StackTable& stacks);

// A sentence on the threads, assemblies and finalizers, as far as they are known.
std::string runtime_counts_in_words(const RuntimeCounts& counts);

// ", under the handler main.show", if a stack shows its handler or job and that is not `blamed` itself.
std::string entry_clause(StackId stack, StackId blamed, const StackTable& stacks,
                         const RuntimeTraits& runtime);

// "main.show → main.load → main.encode". Empty unless the stack has several frames of the user's.
std::string user_calls_in_words(StackId stack, const StackTable& stacks, const RuntimeTraits& runtime);

}  // namespace longpole
