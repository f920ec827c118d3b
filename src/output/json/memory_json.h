#pragma once

#include <string>

#include "analysis/memory/memory_report.h"
#include "base/warnings.h"
#include "output/json/json.h"

namespace longpole {

// With `is_summary`, the output is marked as the summary line that ends a watch.
std::string memory_json(const MemoryReport& report, const MemoryOrigin& origin, const StackTable& stacks,
                        bool is_summary, const Warnings& warnings);

// Writes every field of a row except its share.
void write_bytes_row(Json& json, const BytesRow& row, const StackTable& stacks, const RuntimeTraits& runtime);

}  // namespace longpole
