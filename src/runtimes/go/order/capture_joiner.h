// Joins consecutive captures of a process into one trace, which Go's own tools can open.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "runtimes/go/order/capture_bridge.h"
#include "runtimes/go/wire/framer.h"

namespace longpole::go {

// How long a capture to ask for, when recording has no end. If the link dies, our hang-up never arrives, and
// the service keeps tracing until the capture ends by itself. This applies to every address, because a
// loopback port may be a tunnel, which can die like any other link.
inline constexpr Nanos kLongestCapture = 60 * kSecond;

// Go's generation numbers continue from one capture to the next. It skips a few if its own
// flight recorder is on.
inline bool is_next_capture(std::uint64_t last_generation, std::uint64_t first_generation) {
  constexpr std::uint64_t kMostSkipped = 30;
  return first_generation > last_generation && first_generation - last_generation <= kMostSkipped;
}

inline constexpr const char* kAnotherProcessAnswered = "another process now answers at its address";

class CaptureJoiner {
 public:
  // `output` is given whole generations only.
  explicit CaptureJoiner(std::function<void(Bytes)> output) : output_(std::move(output)) {}

  // Each capture starts with its header.
  void feed(Bytes chunk);
  void end_capture();

  // Why nothing more can be joined; empty while it can.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  void add(const go_trace::RawGeneration& raw);
  void add_bridge(const go_trace::RawGeneration& next);
  void copy(const go_trace::RawGeneration& raw, go_trace::BatchWriter& writer);

  std::function<void(Bytes)> output_;
  std::optional<go_trace::Framer> framer_;
  std::string failure_;
  std::vector<std::uint8_t> header_;  // The first capture's.
  std::vector<std::uint8_t> last_;    // The latest generation, as it was written.
  std::uint64_t last_ticks_ = 0;
  std::uint64_t last_number_ = 0;  // Before `generation_shift_` is added.
  bool needs_bridge_ = false;

  // Offsets that make the current capture's numbers continue from the previous capture's.
  std::uint64_t generation_shift_ = 0;
  std::optional<std::uint64_t> collector_shift_ = 0;  // Empty until the capture's first GC event.
  CollectorState collector_;
};

}  // namespace longpole::go
