// One stream from a process, which fills the ring and feeds the triggers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/stop_flag.h"
#include "base/warnings.h"
#include "model/request.h"
#include "recording/ring/ring_snapshot.h"

namespace longpole {

struct ConnectionContext {
  const StopFlag& stop;
  Ring& ring;
  RequestSink* latency = nullptr;  // These two feed the triggers. Each is null if nothing needs it.
  MemorySink* heap = nullptr;
  Warnings& warnings;
  Nanos longest_request = 0;  // A request of this length must be seen whole.
};

struct ConnectionEnd {
  enum class Kind : std::uint8_t {
    hung_up,  // By us.
    stalled,  // By us, since its data was late. The link may have died; the next connection tells.
    broken,   // The target may have exited; the next connection tells.
    exited
  };

  Kind kind = Kind::hung_up;
  std::string why;
};

// The moment between two of a connection's captures.
struct CaptureGap {
  Nanos length = 0;
  std::string why;  // Empty unless captures are shorter than we would like.
};

// The connection's time starts at zero, about when it is made.
class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  // Works for a fraction of a second. Throws Error if the target could not be attached to.
  virtual std::optional<ConnectionEnd> pump() = 0;
  [[nodiscard]] virtual bool is_attached() const = 0;
  // Whether it is the process of the last connection. Empty until that is known.
  [[nodiscard]] virtual std::optional<bool> is_same_process() const = 0;

  // By the runtime, since the last call.
  virtual std::uint64_t take_lost_events() { return 0; }

  // Since the last call.
  virtual std::optional<CaptureGap> take_capture_gap() { return std::nullopt; }

  // In the connection's time.
  [[nodiscard]] virtual Nanos now() const = 0;
  // Asked until it says that snapshot_ring() would hold all up to `time`, with its names.
  virtual bool prepare_snapshot(Nanos time) = 0;
  // What matters most in it began at `focus`.
  virtual RingSnapshot snapshot_ring(Nanos focus) = 0;

  // What `auto` picks. After a trigger, it is raised for a while.
  [[nodiscard]] virtual Level affordable_level(bool is_raised) const = 0;
  // Returns the level in force, which may take a moment to follow.
  virtual Level set_level(Level level) = 0;
};

}  // namespace longpole
