#include "recorder/server/reviewer.h"

#include <malloc.h>

#include <utility>

namespace longpole {

void Reviewer::run(const Job& job) {
  if (stop_.raised()) return;
  try {
    job.review->read(job.ring_snapshot, job.repeated, scratch_);
    has_failed_ = false;
  } catch (const std::exception& error) {
    if (!std::exchange(has_failed_, true)) log_.warn(job.target, Warning::metrics_incomplete, error.what());
  }
  malloc_trim(0);
}

}  // namespace longpole
