// Splits a process's memory into parts that add up to it, and finds which of them grow.
#pragma once

#include <optional>
#include <span>

#include "analysis/memory/memory_report.h"
#include "model/footprint/process_evidence.h"

namespace longpole {

// Fills in the report's `process`, the counts that the readings hold, and its `jump` if the readings show
// one. The report must have its heap, its times and its allocated bytes. `committed` is what the heap had
// taken from the system at its collections, for a runtime that the readings do not cover.
void account_for_process(MemoryReport& report, std::span<const ProcessReading> readings,
                         std::span<const HeapStep> committed = {});

// The least size in each step, at the step's middle.
Series series_of(std::span<const HeapStep> steps);

// What some memory of this size must gain before that counts as growth.
double least_growth_of(double bytes);

}  // namespace longpole
