// While one of these lasts, Ctrl+C and SIGTERM ask the work to stop and still answer. A second one ends the
// process at once.
#pragma once

#include "base/stop_flag.h"

namespace longpole {

class Interruption {
 public:
  // A target suffers while its reader is suspended. So with one, Ctrl+Z stops the work too, and the process
  // is suspended only when this is destroyed.
  explicit Interruption(bool has_live_target);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  [[nodiscard]] static const StopFlag& stop();
};

}  // namespace longpole
