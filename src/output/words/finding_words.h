// The sentence that an answer about latency opens on, and its next step. The terminal, the page, JSON and a
// snapshot's summary all take them from here.
#pragma once

#include <string>
#include <string_view>

#include "analysis/latency/latency_report.h"
#include "output/provenance.h"

namespace longpole {

struct WordedFinding {
  LatencyFinding finding;
  const Blame* blame = nullptr;  // Null if the recording explains no time.
  std::string_view function;     // Empty if no code is to blame, or none can be named with confidence.
  std::string text;
  std::string next;
  std::string_view process;  // The command that took the CPUs, if one is to blame.
  std::string_view service;  // Set if the cause lies in another service.
};

// The result points into the report.
WordedFinding word_finding(const LatencyReport& report, const Provenance& source, const StackTable& stacks);

}  // namespace longpole
