// The commands of .NET's diagnostics protocol that we use. Each takes a connection of its own.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "runtimes/dotnet/live/sessions/diagnostics_socket.h"

namespace longpole::dotnet {

struct EventProvider {
  std::string name;
  std::uint64_t keywords = 0;
  std::uint32_t level = 0;
  std::string arguments;
};

struct SessionRequest {
  std::vector<EventProvider> providers;
  // The most that the target buffers for us; past it, events are dropped.
  std::uint32_t buffer_megabytes = 0;
  bool with_rundown = false;  // List all code as the session stops.
  bool with_stacks = true;    // See Transport::can_omit_stacks().
  Nanos time_to_start = 0;    // What the runtime may take for it, beyond kAnswerTimeout.
};

// The process that a command goes to, for error messages.
struct IpcPeer {
  std::string name;
  ProcessId pid{};
};

struct StartedSession {
  FileDescriptor stream;  // The nettrace stream arrives here.
  std::uint64_t id = 0;
};

inline constexpr std::string_view kStackVariable = "DOTNET_EventPipeEnableStackwalk";

// The runtime takes one command at a time, so another tool's can hold ours up.
inline constexpr Nanos kAnswerTimeout = 10 * kSecond;

// These throw Error if the runtime refuses or does not answer in time, or if `gives_up` returns true.
std::string ask_runtime_version(const DiagnosticsSocket& socket, const std::function<bool()>& gives_up);
// The value of one of the process's environment variables, if it has it.
std::optional<std::string> ask_variable(const DiagnosticsSocket& socket, std::string_view name,
                                        const std::function<bool()>& gives_up);
StartedSession await_start(const DiagnosticsSocket& socket, FileDescriptor stream,
                           const std::function<bool()>& gives_up, Nanos more_time = 0);

// These do not wait for the answer. They throw Error.
FileDescriptor send_start(const DiagnosticsSocket& socket, const SessionRequest& request);
FileDescriptor send_set_variable(const DiagnosticsSocket& socket, std::string_view name,
                                 std::string_view value);

// The two steps of reading a reply. The first throws as those above do, and returns the payload.
std::vector<std::uint8_t> read_answer(const IpcPeer& peer, const FileDescriptor& connection,
                                      const std::function<bool()>& gives_up);
std::string runtime_version_in(Bytes process_info);
// Zero if the version is not known.
int major_version(std::string_view runtime_version);

// Does not wait: the runtime answers only once the session's stream is read to its end. Keep the
// connection until then. Throws Error.
FileDescriptor send_stop(const DiagnosticsSocket& socket, std::uint64_t session);

}  // namespace longpole::dotnet
