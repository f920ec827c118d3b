// Tracing sessions over a .NET process's diagnostics socket. Each has a thread that does nothing but read it.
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
#include "host/cpu_meter.h"
#include "runtimes/dotnet/live/sessions/transport.h"

namespace longpole::dotnet {

class SocketTransport final : public Transport {
 public:
  // Limits per session. At the first, reading pauses. At the second, we hang up.
  static constexpr std::size_t kMaxQueuedBytes = 2 << 20;
  static constexpr std::size_t kMaxQueuedBytesWhileStopping = 512 << 20;
  // A rundown of a huge process is silent for many seconds, and holds up every other stop.
  static constexpr Nanos kLongestStop = 60 * kSecond;

  explicit SocketTransport(DiagnosticsSocket socket) : socket_(std::move(socket)) {}
  // Hangs up on the sessions that are left.
  ~SocketTransport() override;

  [[nodiscard]] Nanos now() const override { return monotonic_now(); }
  std::string ask_version(const std::function<bool()>& gives_up) override {
    return ask_runtime_version(socket_, gives_up);
  }
  bool can_omit_stacks(int major_version, const std::function<bool()>& gives_up) override;
  SessionId start(SessionRequest request, Nanos lifetime) override;
  void stop_in(SessionId session, Nanos remaining) override;
  void give_up_in(SessionId session, Nanos remaining) override;
  std::vector<SessionUpdate> take(Nanos timeout) override;

  [[nodiscard]] const Process& process() const override { return socket_.process(); }
  [[nodiscard]] std::string owner() const override { return socket_.owner(); }
  [[nodiscard]] bool has_exited() const override { return socket_.has_exited(); }
  [[nodiscard]] Nanos cpu_time() const override { return cpu_time_of(process()); }
  [[nodiscard]] double cores() const override { return cores_allowed(process()); }

 private:
  struct Session {
    SessionId id{};
    FileDescriptor wake;
    std::atomic<Nanos> stop_at = kForever;
    std::atomic<Nanos> give_up_at = kForever;
    std::atomic<std::size_t> queued_bytes = 0;
    std::thread thread;
  };

  StartedSession open(SessionRequest request, const std::function<bool()>& gives_up);
  void run(Session& session, const SessionRequest& request, Nanos lifetime);
  SessionEnding read_to_end(Session& session, const StartedSession& started, Nanos& stopped_at);
  void post(Session& session, SessionUpdate update);

  DiagnosticsSocket socket_;
  // What the service was started with, if sessions must turn stacks off through that variable.
  std::optional<std::string> stack_variable_;
  std::mutex start_mutex_;
  std::list<Session> sessions_;  // Only the consumer's thread changes the list.
  std::uint64_t last_id_ = 0;

  std::mutex mutex_;
  std::condition_variable has_update_;
  std::vector<SessionUpdate> queue_;
};

}  // namespace longpole::dotnet
