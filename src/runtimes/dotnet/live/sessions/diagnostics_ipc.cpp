#include "runtimes/dotnet/live/sessions/diagnostics_ipc.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <charconv>

#include "base/error.h"
#include "base/utf16.h"

namespace longpole::dotnet {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kMagic = "DOTNET_IPC_V1\0"sv;
constexpr std::size_t kHeaderSize = 20;
constexpr std::uint8_t kAnswerOk = 0;

constexpr std::uint32_t kNettraceFormat = 1;

struct Command {
  std::uint8_t set = 0;
  std::uint8_t id = 0;
};

constexpr Command kStopTracing{2, 1};
constexpr Command kCollectTracing2{2, 3};
constexpr Command kCollectTracing3{2, 4};
constexpr Command kProcessEnvironment{4, 2};
constexpr Command kSetEnvironmentVariable{4, 3};
constexpr Command kProcessInfo2{4, 4};

// A count of UTF-16 units, the terminator included, and then the units.
void write_string(ByteWriter& out, std::string_view text) {
  ByteWriter units;
  if (!text.empty()) write_utf16(units, text);
  out.fixed<std::uint32_t>(static_cast<std::uint32_t>(units.size() / 2)).append(units.bytes());
}

std::string read_string(ByteCursor& cursor) {
  ByteCursor units(cursor.take(std::uint64_t{cursor.fixed<std::uint32_t>()} * 2));
  return read_utf16(units);
}

FileDescriptor send_command(const DiagnosticsSocket& socket, Command command, Bytes payload) {
  ByteWriter message;
  message.append(as_bytes(kMagic))
      .fixed<std::uint16_t>(static_cast<std::uint16_t>(kHeaderSize + payload.size()));
  message.fixed<Command>(command).fixed<std::uint16_t>(0).append(payload);
  FileDescriptor connection = socket.connect();
  // A message is far smaller than a new socket's buffer, so it goes whole or not at all.
  if (::send(connection.get(), message.bytes().data(), message.size(), MSG_NOSIGNAL) < 0) {
    throw Error(fmt::format("cannot write to {}: {}", socket.owner(), describe_errno(errno)),
                "Check that it is still running.");
  }
  return connection;
}

std::string remedy_for(std::uint32_t code) {
  switch (code) {
    case 0x80131385: return "It does not know that command. Attaching needs .NET 6 or later.";
    case 0x80131515:
      return "This kind of runtime does not support that command. longpole needs the usual .NET runtime, 6 "
             "or later.";
    case 0x80131384:
      return "It could not decode the command. Please report this, with the runtime's version.";
    case 0x8013135b:
    case 0x80131371: return "The runtime has not started yet. Try again in a moment.";
    case 0x80004005:
      return "It could not start the session. A runtime allows 64 at once, so stop other tools that trace "
             "it.";
    default: return "Try again. If it fails again, please report this, with the runtime's version.";
  }
}

class AnswerReader {
 public:
  AnswerReader(const IpcPeer& peer, const FileDescriptor& connection, const std::function<bool()>& gives_up)
      : peer_(peer), connection_(connection), gives_up_(gives_up) {}

  // Returns the answer's payload. Reads no byte beyond it, since a trace may follow.
  std::vector<std::uint8_t> read() {
    const std::vector<std::uint8_t> header = receive(kHeaderSize);
    ByteCursor cursor(header);
    const bool has_magic = as_text(cursor.take(kMagic.size())) == kMagic;
    const auto size = cursor.fixed<std::uint16_t>();
    const auto answer = cursor.fixed<Command>();
    if (!has_magic || size < kHeaderSize) {
      throw Error(fmt::format("the socket of {} does not speak .NET's diagnostics protocol", peer_.name),
                  "Check that the process is .NET 6 or later.");
    }
    std::vector<std::uint8_t> payload = receive(size - kHeaderSize);
    if (answer.id == kAnswerOk) return payload;

    const auto code = ByteCursor(payload).fixed<std::uint32_t>();
    throw Error(fmt::format("{} refused a diagnostics command with error {:#x}", peer_.name, code),
                remedy_for(code));
  }

  std::vector<std::uint8_t> receive(std::size_t size) {
    std::vector<std::uint8_t> bytes(size);
    for (std::size_t filled = 0; filled < size;) {
      if (gives_up_() || monotonic_now() > deadline_) report_silence();
      pollfd wanted{connection_.get(), POLLIN, 0};
      if (::poll(&wanted, 1, 50) <= 0) continue;
      const ssize_t got = ::recv(connection_.get(), &bytes[filled], size - filled, 0);
      if (got < 0 && (errno == EAGAIN || errno == EINTR)) continue;
      if (got <= 0) {
        throw Error(fmt::format("{} hung up without an answer", peer_.name),
                    "Check that it is still running.");
      }
      filled += got;
    }
    return bytes;
  }

  void allow(Nanos more_time) { deadline_ += more_time; }

 private:
  [[noreturn]] void report_silence() const {
    const auto now = find_process(peer_.pid);
    const bool is_stopped = now && (now->state == 'T' || now->state == 't');
    throw Error(fmt::format("{} did not answer on its diagnostics socket", peer_.name),
                is_stopped ? "It is stopped, by a signal or a debugger; let it continue."
                           : "It takes one command at a time: another tool may be taking a dump, or be stuck "
                             "while stopping a trace.");
  }

  const IpcPeer& peer_;
  const FileDescriptor& connection_;
  const std::function<bool()>& gives_up_;
  Nanos deadline_ = monotonic_now() + kAnswerTimeout;
};

}  // namespace

std::vector<std::uint8_t> read_answer(const IpcPeer& peer, const FileDescriptor& connection,
                                      const std::function<bool()>& gives_up) {
  return AnswerReader(peer, connection, gives_up).read();
}

std::string ask_runtime_version(const DiagnosticsSocket& socket, const std::function<bool()>& gives_up) {
  return runtime_version_in(
      read_answer({socket.owner(), socket.process().pid}, send_command(socket, kProcessInfo2, {}), gives_up));
}

std::string runtime_version_in(Bytes process_info) {
  ByteCursor cursor(process_info);
  cursor.take(24);  // The process's id and the runtime's cookie.
  // The command line, system, architecture and entry assembly.
  for (int skipped = 0; skipped < 4; ++skipped) read_string(cursor);
  const std::string version = read_string(cursor);
  return version.substr(0, version.find_first_of("+ "));
}

std::optional<std::string> ask_variable(const DiagnosticsSocket& socket, std::string_view name,
                                        const std::function<bool()>& gives_up) {
  constexpr std::uint32_t kLargestEnvironment = 16 << 20;
  const IpcPeer peer{socket.owner(), socket.process().pid};
  const FileDescriptor connection = send_command(socket, kProcessEnvironment, {});
  AnswerReader reader(peer, connection, gives_up);
  // The answer gives the size of the list that follows it.
  const auto size = ByteCursor(reader.read()).fixed<std::uint32_t>();
  const std::vector<std::uint8_t> list = reader.receive(std::min(size, kLargestEnvironment));
  ByteCursor cursor(list);
  const std::string prefix = std::string(name) + '=';
  for (auto count = cursor.fixed<std::uint32_t>(); count > 0 && cursor.ok(); --count) {
    if (const std::string entry = read_string(cursor); entry.starts_with(prefix))
      return entry.substr(prefix.size());
  }
  return std::nullopt;
}

FileDescriptor send_set_variable(const DiagnosticsSocket& socket, std::string_view name,
                                 std::string_view value) {
  ByteWriter payload;
  write_string(payload, name);
  write_string(payload, value);
  return send_command(socket, kSetEnvironmentVariable, payload.bytes());
}

FileDescriptor send_start(const DiagnosticsSocket& socket, const SessionRequest& request) {
  ByteWriter payload;
  payload.fixed<std::uint32_t>(request.buffer_megabytes).fixed<std::uint32_t>(kNettraceFormat);
  payload.fixed<bool>(request.with_rundown);
  if (!request.with_stacks) payload.fixed<bool>(false);
  payload.fixed<std::uint32_t>(static_cast<std::uint32_t>(request.providers.size()));
  for (const EventProvider& provider : request.providers) {
    payload.fixed<std::uint64_t>(provider.keywords).fixed<std::uint32_t>(provider.level);
    write_string(payload, provider.name);
    write_string(payload, provider.arguments);
  }
  return send_command(socket, request.with_stacks ? kCollectTracing2 : kCollectTracing3, payload.bytes());
}

StartedSession await_start(const DiagnosticsSocket& socket, FileDescriptor stream,
                           const std::function<bool()>& gives_up, Nanos more_time) {
  const IpcPeer peer{socket.owner(), socket.process().pid};
  AnswerReader reader(peer, stream, gives_up);
  reader.allow(more_time);
  const std::vector<std::uint8_t> answer = reader.read();
  return {std::move(stream), ByteCursor(answer).fixed<std::uint64_t>()};
}

FileDescriptor send_stop(const DiagnosticsSocket& socket, std::uint64_t session) {
  return send_command(socket, kStopTracing, ByteWriter().fixed<std::uint64_t>(session).bytes());
}

int major_version(std::string_view runtime_version) {
  int major = 0;
  std::from_chars(runtime_version.begin(), runtime_version.end(), major);
  return major;
}

}  // namespace longpole::dotnet
