// One stream from a process, which fills the ring and feeds the triggers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/stop_flag.h"
#include "base/warnings.h"
#include "model/request.h"
#include "model/request_options.h"
#include "recording/ring/ring_snapshot.h"

namespace longpole {

struct ConnectionContext {
  const StopFlag& stop;
  Ring& ring;
  RequestSink* latency = nullptr;  // This and `heap` feed the triggers. Each is null if unneeded.
  MemorySink* heap = nullptr;
  Warnings& warnings;
  Nanos longest_request = 0;  // A request of this length must be seen whole.
  RequestOptions requests;
  bool may_use_perf = true;
  bool explains_memory = false;  // A trigger is about memory, so allocations are worth sampling all the time.
};

struct ConnectionEnd {
  enum class Kind : std::uint8_t {
    hung_up,  // longpole closed the connection.
    stalled,  // longpole closed it, since data was late. Reconnecting shows whether the link died.
    broken,   // The target may have exited; reconnecting shows whether it has.
    exited
  };

  Kind kind = Kind::hung_up;
  std::string why;
};

// The unrecorded time between two of a connection's captures.
struct CaptureGap {
  Nanos length = 0;
  std::string why;  // Empty unless captures are shorter than we would like.
};

// The service, or its trace, stood still.
struct Stall {
  static constexpr Nanos kShortest = 3 * kSecond;

  Nanos length = 0;
  bool has_ended = false;
};

// A connection has its own clock, which starts at zero at about the time it is made.
class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  // Works for a fraction of a second. Throws Error if the target could not be attached to.
  virtual std::optional<ConnectionEnd> pump() = 0;
  [[nodiscard]] virtual bool is_attached() const = 0;
  // Whether the target is the same process as on the previous connection. Empty until that is known.
  [[nodiscard]] virtual std::optional<bool> is_same_process() const = 0;

  // How many events the runtime has dropped since the last call.
  virtual std::uint64_t take_lost_events() { return 0; }

  // The gap between captures since the last call, if there was one.
  virtual std::optional<CaptureGap> take_capture_gap() { return std::nullopt; }

  // Each stall is returned once, while the ring still has the time before it.
  virtual std::optional<Stall> take_stall() { return std::nullopt; }

  // On the connection's clock.
  [[nodiscard]] virtual Nanos now() const = 0;
  // Poll this until it returns true: snapshot_ring() would then hold everything up to `time`, with
  // the names for its stacks.
  virtual bool prepare_snapshot(Nanos time) = 0;
  // `focus` is when the most important part of the snapshot began.
  virtual RingSnapshot snapshot_ring(Nanos focus) = 0;

  // The level that `auto` picks. `is_raised` is true for a while after a trigger, and allows a higher cost.
  virtual Level affordable_level(bool is_raised) = 0;
  // Returns the level now in force, which may take a moment to reach the one asked for.
  virtual Level set_level(Level level) = 0;
};

}  // namespace longpole
