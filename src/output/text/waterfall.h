// One request's critical path, drawn against time, with its regions and logs.
#pragma once

#include <string>

#include "analysis/latency/latency_report.h"
#include "model/memory.h"
#include "output/text/text_style.h"

namespace longpole {

// Unless `every_step` is set, neighbouring short steps share one row.
std::string waterfall(const RequestDetail& detail, const StackTable& stacks, const RuntimeTraits& runtime,
                      bool every_step, TextStyle style);

}  // namespace longpole
