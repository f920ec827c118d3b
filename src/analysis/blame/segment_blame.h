#pragma once

#include <cstddef>

#include "analysis/latency/latency_report.h"

namespace longpole {

// The frame to name for one of a request's segments, even where no one function is to blame.
inline StackId frame_of_segment(const RequestDetail& detail, std::size_t index, const StackTable& stacks) {
  if (detail.blamed[index] != StackId::none) return detail.blamed[index];
  return stacks.blamed_frame(site_of(detail.path.chain(detail.path.segments[index]), stacks).stack);
}

}  // namespace longpole
