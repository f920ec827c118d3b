// Recognises a CPU quota from the trace alone. A throttled process always resumes as a new period begins, so
// its stalls end on a common beat. Other causes keep no such time.
#pragma once

#include <deque>
#include <optional>

#include "model/host_evidence.h"

namespace longpole {

class QuotaRhythm {
 public:
  // The whole process stood still until `end`, though it had work to do. Stalls come in time order.
  void add_stall(Nanos end);
  // Whether a period began at about this time, and a recent stall shows that the quota still bites.
  [[nodiscard]] bool is_on_beat(Nanos time) const;

 private:
  std::deque<Nanos> ends_;
  std::optional<Nanos> latest_beat_;
};

}  // namespace longpole
