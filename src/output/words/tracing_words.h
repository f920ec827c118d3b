#pragma once

#include <string>

#include "model/tracing_report.h"

namespace longpole {

// Says what tracing was on, for how long, and at what cost. Empty unless longpole made the recording.
std::string tracing_in_words(const TracingReport& tracing);

}  // namespace longpole
