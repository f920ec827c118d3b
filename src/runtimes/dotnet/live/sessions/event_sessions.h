// The tracing sessions that we hold in one .NET process. Each has a thread that does nothing but read it.
//
// A session that is not read loses events and harms nothing. But one that is stopping must be read to its
// end, because until then the runtime serves no other tool. So the threads wait for a slow consumer only
// while their session runs, and sessions stop on time even if the consumer is stuck.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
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

class EventSessions {
 public:
  // Limits per session. At the first, reading pauses. At the second, we hang up.
  static constexpr std::size_t kMaxQueuedBytes = 2 << 20;
  static constexpr std::size_t kMaxQueuedBytesWhileStopping = 512 << 20;
  // A rundown of a huge process is silent for many seconds, and holds up every other stop.
  static constexpr Nanos kLongestStop = 60 * kSecond;
  static constexpr Nanos kStopTimeout = 5 * kSecond;

  explicit EventSessions(const DiagnosticsSocket& socket) : socket_(socket) {}
  EventSessions(const EventSessions&) = delete;
  EventSessions& operator=(const EventSessions&) = delete;
  // Stops what still runs, within kStopTimeout.
  ~EventSessions();

  // Returns at once. The session stops by itself `lifetime` after it has started.
  SessionId start(SessionRequest request, Nanos lifetime = kForever);
  // Moves the session's end to `remaining` from now.
  void stop_in(SessionId session, Nanos remaining);
  // Stops them all, the oldest once the others have ended, and hangs up on those that have not ended after
  // `timeout`.
  void stop_all(Nanos timeout);

  // Updates are in order within each session. A session with no update has sent nothing since the last call.
  std::vector<SessionUpdate> take(Nanos timeout);

 private:
  struct Session {
    SessionId id{};
    FileDescriptor wake;
    std::atomic<Nanos> stop_at = kForever;
    std::atomic<Nanos> give_up_at = kForever;
    std::atomic<std::size_t> queued_bytes = 0;
    std::thread thread;
  };

  void stop_oldest_if_alone();
  void run(Session& session, const SessionRequest& request, Nanos lifetime);
  SessionEnding read_to_end(Session& session, const StartedSession& started, Nanos& stopped_at);
  void post(Session& session, SessionUpdate update);

  const DiagnosticsSocket& socket_;
  std::list<Session> sessions_;  // Only the consumer's thread changes the list.
  std::uint64_t last_id_ = 0;
  bool is_stopping_all_ = false;

  std::mutex mutex_;
  std::condition_variable has_update_;
  std::vector<SessionUpdate> queue_;
};

}  // namespace longpole::dotnet
