// Records a service and those that it calls over the same seconds, and saves them together.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "queries/downstream/downstream_sources.h"
#include "queries/sources/recordings.h"

namespace longpole {

struct DownstreamRecordings {
  ServiceName name;
  std::vector<Recording> recordings;
  Warnings warnings;  // Of recording it.
};

struct JointCapture {
  Recordings own;
  std::vector<DownstreamRecordings> downstream;
  bool is_saved_together = false;  // A command that is given the first service's file finds the others.
};

// `record_own` runs on this thread, and only what it throws escapes: a downstream service that fails is left
// out with a warning. If the first service's recording is saved, the others are saved beside it.
JointCapture capture_together(std::span<const SourceOptions> own,
                              std::span<const DownstreamSource> downstream,
                              const std::function<Recordings(const CaptureContext&)>& record_own,
                              const CaptureContext& context);

}  // namespace longpole
