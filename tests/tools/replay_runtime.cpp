// Stands in for a .NET process: it serves the diagnostics socket, and replays the collections of a
// recording again and again, as fast as they are read. It exits after the number asked for.
//
//   replay_runtime RECORDING COLLECTIONS
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>
#include <fstream>
#include <list>
#include <map>
#include <sstream>
#include <thread>

#include "base/file_descriptor.h"
#include "base/utf16.h"
#include "host/process.h"
#include "runtimes/dotnet/wire/reader.h"
#include "runtimes/dotnet/wire/runtime_events.h"
#include "runtimes/dotnet/wire/writer.h"

namespace longpole {
namespace {

using dotnet::EventKind;

constexpr std::size_t kHeaderSize = 20;

class Recording : public nettrace::EventSink {
 public:
  explicit Recording(const char* path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    nettrace::Reader(types_, *this).feed(as_bytes(content.str()));
  }

  void begin(const nettrace::TraceHeader& /*header*/) override {}
  void on_event(const nettrace::Event& event) override {
    Stored& stored = stored_.emplace_back(
        Stored{{event.stack.begin(), event.stack.end()}, std::string(as_text(event.payload))});
    nettrace::Event copy = event;
    copy.stack = stored.stack;
    copy.payload = as_bytes(stored.payload);
    const EventKind kind = dotnet::kind_of(*event.type);
    if (event.type->provider == dotnet::kRundownProvider) {
      rundown.push_back(copy);
    } else if (event.type->provider == dotnet::kRuntimeProvider && kind != EventKind::method_load) {
      collections.push_back(copy);
    }
  }

  std::vector<nettrace::Event> rundown;
  std::vector<nettrace::Event> collections;

 private:
  struct Stored {
    std::vector<nettrace::Address> stack;
    std::string payload;
  };

  nettrace::TypeTable types_;
  std::list<Stored> stored_;
};

void send_all(int connection, Bytes bytes) {
  ::send(connection, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void answer(int connection, const ByteWriter& payload) {
  ByteWriter message;
  message.append(as_bytes("DOTNET_IPC_V1"))
      .fixed<char>(0)
      .fixed<std::uint16_t>(static_cast<std::uint16_t>(kHeaderSize + payload.size()));
  send_all(connection, message.fixed<std::uint32_t>(0xff).append(payload.bytes()).bytes());
}

ByteWriter process_info() {
  ByteWriter info;
  info.append(std::vector<std::uint8_t>(24 + 4 * 4)).fixed<std::uint32_t>(6);
  write_utf16(info, "8.0.0");
  return info;
}

nettrace::Writer open_stream(int connection) {
  return {{.start = wall_now(), .start_ticks = monotonic_now()},
          [connection](Bytes bytes) { send_all(connection, bytes); }};
}

void write_now(nettrace::Writer& writer, nettrace::Event event) {
  event.ticks = monotonic_now();
  writer.write(event);
}

[[noreturn]] void replay_and_exit(int connection, const Recording& recording, std::uint64_t wanted,
                                  const std::string& path) {
  nettrace::Writer writer = open_stream(connection);
  for (std::uint64_t sent = 0; sent < wanted;) {
    for (const nettrace::Event& event : recording.collections) {
      write_now(writer, event);
      if (dotnet::kind_of(*event.type) == EventKind::gc_end) ++sent;
    }
  }
  writer.finish();
  ::unlink(path.c_str());
  ::_exit(0);
}

FileDescriptor listen_at(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  FileDescriptor listener(::socket(AF_UNIX, SOCK_STREAM, 0));
  if (::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(listener.get(), 8) != 0) {
    throw std::system_error(errno, std::generic_category(), path);
  }
  return listener;
}

[[noreturn]] void serve(const Recording& recording, std::uint64_t wanted) {
  const Process self = find_process(ProcessId{::getpid()}).value();
  const std::string path = std::filesystem::temp_directory_path() /
                           fmt::format("dotnet-diagnostic-{}-{}-socket", self.pid, self.start_ticks);
  const FileDescriptor listener = listen_at(path);
  fmt::print("ready\n");
  (void)std::fflush(stdout);

  std::list<FileDescriptor> open_sessions;
  for (;;) {
    FileDescriptor connection(::accept(listener.get(), nullptr, nullptr));
    std::array<std::uint8_t, 1024> command{};
    if (::recv(connection.get(), command.data(), command.size(), 0) <= 0) continue;
    const bool asks_version = command[16] == 4;
    answer(connection.get(), asks_version ? process_info() : ByteWriter().fixed<std::uint64_t>(1));
    if (asks_version || command[17] == 1) continue;  // A stop needs no more: a rundown is sent at its start.

    ByteCursor request(Bytes(command).subspan(kHeaderSize + 8));
    const bool with_rundown = request.byte() != 0;
    request.take(4);
    if (with_rundown) {
      nettrace::Writer writer = open_stream(connection.get());
      for (const nettrace::Event& event : recording.rundown) write_now(writer, event);
      writer.finish();
    } else if ((request.fixed<std::uint64_t>() & dotnet::kGcKeyword) != 0) {
      std::thread(replay_and_exit, connection.get(), std::cref(recording), wanted, path).detach();
      open_sessions.push_back(std::move(connection));
    } else {
      open_stream(connection.get());
      open_sessions.push_back(std::move(connection));
    }
  }
}

}  // namespace
}  // namespace longpole

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: replay_runtime RECORDING COLLECTIONS");
  const longpole::Recording recording(argv[1]);
  if (recording.collections.empty()) throw std::invalid_argument("the recording has no collection");
  longpole::serve(recording, std::stoull(argv[2]));
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
