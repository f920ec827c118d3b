// The one way out of a command. While one of these lasts, any signal that would end the process asks the work
// to stop instead, so that tracing ends, files are saved and the answer is given. A second SIGINT or SIGTERM
// ends it at once.
#pragma once

#include <cstdint>

#include "base/stop_flag.h"

namespace longpole {

class Interruption {
 public:
  // A live capture cannot be taken again, so with one the signals stay caught until the process exits, and a
  // closed pipe only fails the write. A target also suffers while its reader is suspended. So Ctrl+Z stops
  // the work too, and the process is suspended only when this is destroyed.
  explicit Interruption(bool has_live_target);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  // Raised by those signals, and by Ctrl+Z.
  [[nodiscard]] static const StopFlag& stop();
  // The same without Ctrl+Z, for work that goes on after it.
  [[nodiscard]] static bool is_ending();
  // As if such a signal had come.
  static void end();

  [[nodiscard]] static bool wants_suspension();
  // Returns once the process is continued.
  static void suspend();

  // SIGUSR1 asks a recorder for a snapshot. People send it by name, with pkill, so every command must survive
  // it.
  static void count_snapshot_signals();
  [[nodiscard]] static std::uint64_t snapshot_signals();

 private:
  bool has_live_target_;
};

}  // namespace longpole
