#include "runtimes/dotnet/live/sessions/socket_transport.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/id.h"

namespace longpole::dotnet {
namespace {

constexpr std::size_t kSessionChunkSize = 128 << 10;
constexpr Nanos kWaitForRoom = 10 * kMillisecond;

void lower(std::atomic<Nanos>& deadline, Nanos to) {
  Nanos known = deadline;
  while (to < known && !deadline.compare_exchange_weak(known, to)) {
  }
}

// Returns whether the stream can be read. A negative `stream` is not waited for.
bool wait_for(int stream, const FileDescriptor& wake, Nanos longest) {
  std::array<pollfd, 2> wanted{{{stream, POLLIN, 0}, {wake.get(), POLLIN, 0}}};
  const Nanos milliseconds = (std::clamp<Nanos>(longest, 0, kSecond) + kMillisecond - 1) / kMillisecond;
  if (::poll(wanted.data(), wanted.size(), static_cast<int>(milliseconds)) <= 0) return false;
  eventfd_t ignored = 0;
  if (wanted[1].revents != 0) ::eventfd_read(wake.get(), &ignored);
  return wanted[0].revents != 0;
}

}  // namespace

SocketTransport::~SocketTransport() {
  for (const Session& session : sessions_) give_up_in(session.id, 0);
  while (!sessions_.empty()) take(kSecond);
}

SessionId SocketTransport::start(SessionRequest request, Nanos lifetime) {
  std::list<Session> one(1);
  Session& session = one.front();
  session.id = id_at<SessionId>(++last_id_);
  session.wake = FileDescriptor(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  session.thread = std::thread(
      [this, &session, request = std::move(request), lifetime] { run(session, request, lifetime); });
  sessions_.splice(sessions_.end(), one);
  return session.id;
}

void SocketTransport::stop_in(SessionId session, Nanos remaining) {
  const auto found = std::ranges::find(sessions_, session, &Session::id);
  if (found == sessions_.end()) return;
  const Nanos stop_at = monotonic_now() + remaining;
  if (stop_at < found->stop_at.exchange(stop_at)) ::eventfd_write(found->wake.get(), 1);
}

void SocketTransport::give_up_in(SessionId session, Nanos remaining) {
  const auto found = std::ranges::find(sessions_, session, &Session::id);
  if (found == sessions_.end()) return;
  lower(found->give_up_at, monotonic_now() + remaining);
  ::eventfd_write(found->wake.get(), 1);
}

// .NET 8 has no command for this. It does read a variable as each session starts, but only if the process was
// started with it.
bool SocketTransport::can_omit_stacks(int major_version, const std::function<bool()>& gives_up) {
  constexpr int kWithVariable = 8;
  if (major_version != kWithVariable) return major_version > kWithVariable;
  std::optional<std::string> value = ask_variable(socket_, kStackVariable, gives_up);
  const std::scoped_lock lock(start_mutex_);
  stack_variable_ = std::move(value);
  return stack_variable_.has_value();
}

StartedSession SocketTransport::open(SessionRequest request, const std::function<bool()>& gives_up) {
  const std::scoped_lock lock(start_mutex_);
  const std::string wanted = request.with_stacks ? "1" : "0";
  request.with_stacks = request.with_stacks || stack_variable_;
  if (!stack_variable_ || stack_variable_ == wanted)
    return await_start(socket_, send_start(socket_, request), gives_up, request.time_to_start);

  // The runtime takes commands in turn. So the one that sets the variable back is sent before any answer is
  // awaited, and is carried out whatever becomes of longpole meanwhile.
  const FileDescriptor setting = send_set_variable(socket_, kStackVariable, wanted);
  FileDescriptor stream;
  try {
    stream = send_start(socket_, request);
  } catch (const Error&) {
    send_set_variable(socket_, kStackVariable, *stack_variable_);
    throw;
  }
  const FileDescriptor resetting = send_set_variable(socket_, kStackVariable, *stack_variable_);
  return await_start(socket_, std::move(stream), gives_up, request.time_to_start);
}

std::vector<SessionUpdate> SocketTransport::take(Nanos timeout) {
  std::unique_lock lock(mutex_);
  has_update_.wait_for(lock, std::chrono::nanoseconds(timeout), [this] { return !queue_.empty(); });
  std::vector<SessionUpdate> batch = std::exchange(queue_, {});
  for (Session& session : sessions_) session.queued_bytes = 0;
  lock.unlock();

  for (const SessionUpdate& update : batch) {
    if (!update.ending) continue;
    const auto session = std::ranges::find(sessions_, update.session, &Session::id);
    session->thread.join();
    sessions_.erase(session);
  }
  return batch;
}

void SocketTransport::run(Session& session, const SessionRequest& request, Nanos lifetime) {
  SessionUpdate last{.session = session.id, .ending = SessionEnding::not_started};
  try {
    const StartedSession started = open(request, [&] { return monotonic_now() >= session.give_up_at; });
    const Nanos started_at = monotonic_now();
    if (lifetime != kForever) lower(session.stop_at, started_at + lifetime);
    Nanos stopped_at = kForever;
    last.ending = read_to_end(session, started, stopped_at);
    last.time_on = std::min(stopped_at, monotonic_now()) - started_at;
  } catch (const Error& error) {
    last.error = error;
  }
  post(session, std::move(last));
}

SessionEnding SocketTransport::read_to_end(Session& session, const StartedSession& started,
                                           Nanos& stopped_at) {
  FileDescriptor stop_connection;
  std::vector<std::uint8_t> chunk(kSessionChunkSize);
  for (Nanos now = monotonic_now(); now < session.give_up_at; now = monotonic_now()) {
    if (stopped_at == kForever && now >= session.stop_at) {
      stopped_at = now;
      try {
        stop_connection = send_stop(socket_, started.id);
        lower(session.give_up_at, now + kLongestStop);
      } catch (const Error&) {
        // The process is gone, or its socket is. Hanging up ends the session too, at its next write.
        lower(session.give_up_at, now + kSecond);
      }
    }
    const bool is_stopping = stopped_at != kForever;
    const Nanos until_due = (is_stopping ? session.give_up_at : session.stop_at) - now;
    if (session.queued_bytes >= (is_stopping ? kMaxQueuedBytesWhileStopping : kMaxQueuedBytes)) {
      if (is_stopping) break;
      wait_for(-1, session.wake, std::min(until_due, kWaitForRoom));
    } else if (wait_for(started.stream.get(), session.wake, until_due)) {
      const ssize_t size = ::recv(started.stream.get(), chunk.data(), chunk.size(), 0);
      if (size > 0) {
        post(session, {session.id, {chunk.begin(), chunk.begin() + size}});
      } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
        return stop_connection.is_open() ? SessionEnding::stopped : SessionEnding::hung_up;
      }
    }
  }
  return SessionEnding::unanswered;
}

void SocketTransport::post(Session& session, SessionUpdate update) {
  const std::scoped_lock lock(mutex_);
  session.queued_bytes += update.bytes.size() + sizeof update;
  queue_.push_back(std::move(update));
  has_update_.notify_one();
}

}  // namespace longpole::dotnet
