// The way to one .NET process's tracing sessions, and the clock that goes with it. Tests put a fake in its
// place.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "runtimes/dotnet/live/sessions/diagnostics_ipc.h"

namespace longpole::dotnet {

enum class SessionId : std::uint64_t { none };

enum class SessionEnding : std::uint8_t {
  stopped,
  hung_up,     // The process closed the session unasked, as it does when it exits.
  unanswered,  // We hung up, because the session did not stop by its deadline.
  not_started
};

struct SessionUpdate {
  SessionId session{};
  std::vector<std::uint8_t> bytes;
  // The remaining fields are set only in a session's last update.
  std::optional<SessionEnding> ending;
  Nanos time_on = 0;
  std::optional<Error> error;  // Why it did not start.
};

class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  // A monotonic clock, which take() waits by.
  [[nodiscard]] virtual Nanos now() const = 0;

  // These throw Error if the runtime refuses or does not answer in time, or if `gives_up` returns true. Ask
  // the second before starting a session without stacks.
  virtual std::string ask_version(const std::function<bool()>& gives_up) = 0;
  virtual bool can_omit_stacks(int major_version, const std::function<bool()>& gives_up) = 0;

  // Returns at once. The session stops by itself `lifetime` after it has started.
  virtual SessionId start(SessionRequest request, Nanos lifetime) = 0;
  // Moves the session's end to `remaining` from now.
  virtual void stop_in(SessionId session, Nanos remaining) = 0;
  // Hangs up on the session unless it has ended by then.
  virtual void give_up_in(SessionId session, Nanos remaining) = 0;
  // Updates are in order within each session. A session with no update has sent nothing since the last call.
  virtual std::vector<SessionUpdate> take(Nanos timeout) = 0;

  // Its pid is zero if the process cannot be seen.
  [[nodiscard]] virtual const Process& process() const = 0;
  // For messages: "process 42".
  [[nodiscard]] virtual std::string owner() const = 0;
  [[nodiscard]] virtual bool has_exited() const = 0;
  [[nodiscard]] virtual Nanos cpu_time() const = 0;
  [[nodiscard]] virtual double cores() const = 0;
};

}  // namespace longpole::dotnet
