#pragma once

#include <cstdint>
#include <string>

#include "analysis/latency/latency_report.h"
#include "output/provenance.h"
#include "output/text/text_style.h"

namespace longpole {

enum class Detail : std::uint8_t {
  first_screen,  // The worst endpoints, with their main causes.
  every_endpoint,
  with_stacks,  // Every cause, with its stacks.
};

std::string latency_text(const LatencyReport& report, const Provenance& source, const StackTable& stacks,
                         Detail detail, TextStyle style);

}  // namespace longpole
